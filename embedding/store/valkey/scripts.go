package valkey

// Error codes of the scripts.
const (
	lockedCode = "SURILOCKED"
	lostCode   = "SURILOST"
)

// allowOOM lets a script run on a full server, which can then still be opened,
// read and cleared of pending rows. None of these scripts adds rows.
const allowOOM = "#!lua flags=allow-oom\n"

// acquireScript makes the caller the writer unless the last one is still
// subscribed to its presence channel, and creates the store if there is none.
// It returns the format and, if that is the caller's, the commit record and
// the writers that have not cleared up.
const acquireScript = allowOOM + `
local root, writers = KEYS[1], KEYS[2]
local me, presence, format, empty = ARGV[1], ARGV[2], ARGV[3], ARGV[4]
if redis.call('EXISTS', root) == 0 then
	redis.call('HSET', root, 'format', format, 'record', empty)
end
local stored = redis.call('HMGET', root, 'format', 'record', 'writer')
if stored[1] ~= format then
	return {stored[1] or '', ''}
end
local last = stored[3]
if last and last ~= me and redis.call('PUBSUB', 'SHARDNUMSUB', presence .. last)[2] > 0 then
	return redis.error_reply('` + lockedCode + ` ')
end
redis.call('HSET', root, 'writer', me)
redis.call('SADD', writers, me)
return {format, stored[2] or '', unpack(redis.call('SMEMBERS', writers))}`

// releaseScript undoes acquireScript for a writer with no pending rows left.
const releaseScript = allowOOM + `
local root, writers, me = KEYS[1], KEYS[2], ARGV[1]
if redis.call('HGET', root, 'writer') == me then
	redis.call('HDEL', root, 'writer')
end
return redis.call('SREM', writers, me)`

// commitScript replaces the commit record if the caller is still the writer.
const commitScript = allowOOM + `
local root, me, record = KEYS[1], ARGV[1], ARGV[2]
local writer = redis.call('HGET', root, 'writer')
if writer ~= me then
	return redis.error_reply(writer and '` + lockedCode + ` ' or '` + lostCode + ` ')
end
return redis.call('HSET', root, 'record', record)`

// stampScript counts a write to a hash of pending rows, if the hash has all the
// writes before it.
const stampScript = `#!lua
local pending, write = KEYS[1], ARGV[1]
if tonumber(redis.call('HGET', pending, '` + writesStamp + `') or 0) < write - 1 then
	return redis.error_reply('` + lostCode + ` ')
end
return redis.call('HSET', pending, '` + writesStamp + `', write)`

// settleScript moves one page of a commit's pending rows into place, and returns
// the cursor of the next, or nil once the partition is at that commit.
const settleScript = allowOOM + `
local rows, pending = KEYS[1], KEYS[2]
local commit, writes, cursor = ARGV[1], ARGV[2], ARGV[3]
local at = redis.call('HGET', rows, '` + commitStamp + `') or '-1'
if at == commit then
	return nil
end
if tonumber(at) ~= commit - 1 or (redis.call('HGET', pending, '` + writesStamp + `') or '0') ~= writes then
	return redis.error_reply('` + lostCode + ` ')
end

if writes ~= '0' and redis.call('HLEN', rows) == 1 then
	redis.call('RENAME', pending, rows)
	redis.call('HDEL', rows, '` + writesStamp + `')
else
	local page = redis.call('HSCAN', pending, cursor, 'COUNT', 500)
	local entries = page[2]
	for first = 1, #entries, 2000 do -- unpack takes only so many
		local moved, fields = {}, {}
		for i = first, math.min(first + 1999, #entries), 2 do
			if entries[i] ~= '` + writesStamp + `' then
				fields[#fields + 1] = entries[i]
				moved[#moved + 1] = entries[i]
				moved[#moved + 1] = entries[i + 1]
			end
		end
		if #fields > 0 then
			redis.call('HSET', rows, unpack(moved))
			redis.call('HDEL', pending, unpack(fields))
		end
	end
	if redis.call('HLEN', pending) > 1 then
		return page[1]
	end
	redis.call('DEL', pending)
end
redis.call('HSET', rows, '` + commitStamp + `', commit)
return nil`

// touchScript makes a write that leaves nothing, for WAITAOF to wait for.
const touchScript = allowOOM + `
redis.call('SET', KEYS[1], '')
return redis.call('DEL', KEYS[1])`
