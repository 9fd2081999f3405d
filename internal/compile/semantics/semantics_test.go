package semantics

import (
	"math"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/suri/suri/acc"
	"github.com/suri/suri/acc/acctest"
	"github.com/suri/suri/acc/device"
)

func TestMain(m *testing.M) { acctest.Main(m) }

// answers has a field for each case.
type answers struct {
	BuiltinBeforeCall, LogicBeforeCall, IndexBeforeCall    int
	OverlappingArrays, HiddenOverlaps, SizeofCallsNothing  int
	LocalGenericType, HelperReentered                      int
	MethodValue, MethodExpression                          int
	EmptyLoops, LoopVariablePerRound, PointerMethodOfSlice int
	NextafterZero, NegatedInt16, DividedByConstantZero     int
}

// answer works out every case. The compiler does not know that one is 1, or least math.MinInt16.
func answer(one int, least int16) answers {
	return answers{
		builtinBeforeCall(one), logicBeforeCall(one), indexBeforeCall(one),
		overlappingArrays(one), hiddenOverlaps(one), sizeofCallsNothing(int16(one)),
		localGenericType(one), helperReentered(one),
		methodValue(one), methodExpression(one),
		emptyLoops(one), loopVariablePerRound(one), pointerMethodOfSlice(one),
		nextafterZero(one), negatedInt16(least), dividedByConstantZero(one),
	}
}

//suri:kernel
func answerOnce(t *device.Thread, out []answers, one int, least int16) {
	for i := range t.Grid(len(out)) {
		out[i] = answer(one, least)
	}
}

func TestKernelsMeanWhatGoMeans(t *testing.T) {
	acctest.Run(t, func(t *testing.T, a acc.Accelerator) {
		s := acctest.Stream(t, a)
		out := acctest.Alloc[answers](t, a, 1)
		launchAnswerOnce(s, acc.Over(1), out, 1, math.MinInt16)
		assert.Equal(t, answer(1, math.MinInt16), acctest.Download(t, s, out)[0])
	})
}
