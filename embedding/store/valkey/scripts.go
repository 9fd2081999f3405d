package valkey

// Error codes of the scripts.
const (
	lockedCode  = "SURILOCKED"
	lostCode    = "SURILOST"
	damagedCode = "SURIDAMAGED"
	expiredCode = "SURIEXPIRED"
)

const (
	// allowOOM lets a script run on a full server, which can then still be opened,
	// read and cleared of pending rows. None of these scripts adds rows.
	allowOOM = "#!lua flags=allow-oom\n"
	noWrites = "#!lua flags=no-writes\n"
)

// acquireScript makes the caller the writer in place of the one that it has found
// gone, and creates the store if there is none. A writer of format 1 is known by a
// sharded subscription. It returns the writers that have not cleared up.
const acquireScript = allowOOM + `
local root, writers = KEYS[1], KEYS[2]
local me, gone, channel, format, empty = unpack(ARGV)
local last = redis.call('HGET', root, 'writer')
if last and last ~= me and (last ~= gone or redis.call('PUBSUB', 'SHARDNUMSUB', channel)[2] > 0) then
	return redis.error_reply('` + lockedCode + ` ')
end
redis.call('HSETNX', root, 'record', empty)
redis.call('HSET', root, 'format', format, 'writer', me)
redis.call('SADD', writers, me)
return redis.call('SMEMBERS', writers)`

// releaseScript undoes acquireScript for a writer with no pending rows left.
const releaseScript = allowOOM + `
local root, writers, me = KEYS[1], KEYS[2], ARGV[1]
if redis.call('HGET', root, 'writer') == me then
	redis.call('HDEL', root, 'writer')
end
return redis.call('SREM', writers, me)`

// rootScript sets fields of the root if the caller is still the writer.
const rootScript = allowOOM + `
local root, me = KEYS[1], ARGV[1]
local writer = redis.call('HGET', root, 'writer')
if writer ~= me then
	return redis.error_reply(writer and '` + lockedCode + ` ' or '` + lostCode + ` ')
end
return redis.call('HSET', root, unpack(ARGV, 2))`

// segmentScript begins the scripts that work on one segment as of one commit. A
// stamp is the id of a commit, the number of rows, and how many fields of the next
// commit are left to move, or 0 if none has moved.
const segmentScript = `
local rows, pending = KEYS[1], KEYS[2]
local commit, previous, new, marker, writes, fields = unpack(ARGV, 1, 6)
local function stampOf(hash)
	local stamp = redis.call('HGET', hash, '` + stampField + `')
	if not stamp then
		return nil, 0, 0
	end
	local at, count, left = stamp:match('^(%S+) (%d+) (%d+)$')
	if not at then -- format 1
		return stamp, redis.call('HLEN', hash) - 1, 0
	end
	return at, tonumber(count), tonumber(left)
end
local at, count, left = stampOf(rows)
local unborn = not at and new == 'true'
if unborn then
	at = previous
end
local function pendingIsWhole()
	local length = redis.call('HLEN', pending)
	if left > 0 then
		return length == left
	end
	return length >= tonumber(fields) and (redis.call('HGET', pending, marker) or '0') == writes
end`

// settleScript moves one page of a commit's pending rows into place, and saves
// what they replace in the undo hashes, which are its further keys. It returns the
// cursor of the next page, or the number of rows once the segment is at that commit.
const settleScript = allowOOM + segmentScript + `
local tombstones, previousUndo, cursor = unpack(ARGV, 7)
if at == commit then
	return count
end
if at ~= previous or not pendingIsWhole() then
	return redis.error_reply('` + lostCode + ` ')
end

local undos = {} -- the rows in each that has missed no page
for i = 3, #KEYS do
	local undoAt, saved, undoLeft = stampOf(KEYS[i])
	if undoAt == at and undoLeft == left or not undoAt and KEYS[i] == previousUndo and left == 0 and new ~= 'true' then
		undos[KEYS[i]] = saved
	end
end

local function move(entries, first, last)
	local taken, moved, deleted, nTaken, nMoved = {}, {}, {}, 0, 0
	for i = first, last, 2 do
		local field, value = entries[i], entries[i + 1]
		nTaken = nTaken + 1
		taken[nTaken] = field
		if #field < 8 then -- a marker
		elseif #value == 4 then
			deleted[#deleted + 1] = field
		else
			moved[nMoved + 1], moved[nMoved + 2], nMoved = field, value, nMoved + 2
		end
	end
	if next(undos) then
		for i, old in ipairs(redis.call('HMGET', rows, unpack(taken))) do
			for undo, saved in pairs(undos) do
				undos[undo] = saved + (#taken[i] < 8 and 0 or redis.call('HSETNX', undo, taken[i], old or ''))
			end
		end
	end
	if #moved > 0 then
		count = count + redis.call('HSET', rows, unpack(moved))
	end
	if #deleted > 0 then
		count = count - redis.call('HDEL', rows, unpack(deleted))
	end
	redis.call('HDEL', pending, unpack(taken))
end

if writes == '0' then
	left = 0
elseif count == 0 and tombstones ~= 'true' and not next(undos) then
	redis.call('RENAME', pending, rows)
	local names = {marker}
	for n = 0, 63 do
		names[#names + 1] = string.char(n)
	end
	redis.call('HDEL', rows, unpack(names))
	count, left = redis.call('HLEN', rows), 0
else
	local page = redis.call('HSCAN', pending, cursor, 'COUNT', 500)
	for first = 1, #page[2], 2000 do -- unpack takes only so many
		move(page[2], first, math.min(first + 1999, #page[2]))
	end
	cursor, left = page[1], redis.call('HLEN', pending)
end

if left == 0 then
	at = commit
end
undos[rows] = count
for hash, n in pairs(undos) do
	redis.call('HSET', hash, '` + stampField + `', string.format('%s %d %d', at, n, left))
end
return left == 0 and count or cursor`

// readScript returns a stamp and the values that fields had in a commit, whether that
// has yet to settle or later ones have. It checks that no row has gone missing.
const readScript = noWrites + segmentScript + `
local undo, overlay = KEYS[3], nil
local function damaged(hash, count)
	return redis.call('HLEN', hash) ~= count + 1 and redis.error_reply('` + damagedCode + ` ' .. hash)
end
local failure = at and not unborn and damaged(rows, count)
if at == previous and pendingIsWhole() then
	overlay = pending
elseif at ~= commit or left > 0 then
	local undoAt, saved, undoLeft = stampOf(undo)
	if not undoAt or undoAt ~= at or undoLeft ~= left then
		return redis.error_reply('` + expiredCode + ` ')
	end
	overlay, failure = undo, failure or damaged(undo, saved)
end
if failure then
	return failure
end
local values = redis.call('HMGET', rows, '` + stampField + `', unpack(ARGV, 7))
if overlay then
	for i, value in ipairs(redis.call('HMGET', overlay, '` + stampField + `', unpack(ARGV, 7))) do
		if value then
			values[i] = value ~= '' and value
		end
	end
end
return values`

// locateScript returns a field of a hash, the hash's length, and in a cluster the
// node that has it.
const locateScript = noWrites + `
local node = ARGV[2] == 'true' and redis.call('CLUSTER', 'MYID')
return {redis.call('HGET', KEYS[1], ARGV[1]) or '', tostring(redis.call('HLEN', KEYS[1])), node or ''}`

// touchScript makes a write that changes nothing, for its connection to wait for.
const touchScript = allowOOM + `
local value = redis.call('HGET', KEYS[1], ARGV[1])
return value and redis.call('HSET', KEYS[1], ARGV[1], value) or 0`
