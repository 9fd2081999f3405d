package acc_test

import (
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/suri/suri/acc"
	"github.com/suri/suri/acc/acctest"
	"github.com/suri/suri/acc/device"
)

func TestViewSpansItsCells(t *testing.T) {
	acctest.Run(t, func(t *testing.T, a acc.Accelerator) {
		s := acctest.Stream(t, a)
		b, err := acc.AllocPinned[int32](a, 4*5*6)
		require.NoError(t, err)
		for i := range b.Host() {
			b.Host()[i] = int32(i)
		}
		face := acc.View3Of(b, 4, 5, 6).Interior(1).Select(2, 3).Transpose()
		data, layout := face.Raw()
		assert.Equal(t, device.Layout{Rank: 2, Dims: [8]int{3, 2}, Strides: [8]int{6, 30}}, layout)
		assert.Equal(t, b.Host()[(1*5+1)*6+4:(2*5+3)*6+4+1], acctest.Download(t, s, data))
		assert.EqualValues(t, (2*5+3)*6+4, face.Host().At(2, 1))
		assert.EqualValues(t, 119, acc.View3Of(b, 4, 5, 6).Transpose().Host().At(5, 4, 3))
		assert.EqualValues(t, 86, acc.View4Of(b, 3, 4, 5, 2).Interior(0).Step(0, 2).Host().At(1, 0, 3, 0))

		data, _ = face.Slice(0, 3, 3).Raw()
		assert.Zero(t, data.Len())
		data, _ = acc.View4[int32]{}.Raw()
		assert.Zero(t, data.Len())
	})
}

func TestBadShapesAreRefused(t *testing.T) {
	acctest.Run(t, func(t *testing.T, a acc.Accelerator) {
		_, err := acc.Alloc2[float32](a, -2, -3)
		require.ErrorIs(t, err, acc.ErrArgument)
		require.ErrorContains(t, err, "acc.Alloc2[float32] of shape [-2 -3]")
		_, err = acc.Alloc4[float32](a, 1<<16, 1<<16, 1<<16, 1<<16)
		require.ErrorIs(t, err, acc.ErrOutOfMemory)
		_, err = acc.Alloc3[float32](a, 0, math.MaxInt, 3)
		require.NoError(t, err)

		u, err := acc.Alloc3[float32](a, 2, 3, 4)
		require.NoError(t, err)
		assert.Zero(t, u.Host().Len())
		b, _ := u.Raw()
		assert.PanicsWithError(t, "the view spans at least 25 elements, but there are 24", func() { acc.View2Of(b, 5, 5) })
		assert.PanicsWithValue(t, "a view takes a stride for each axis, or none", func() { acc.View2Of(b, 2, 3, 4) })
		assert.PanicsWithError(t, "axis 3 is out of range for a view of 3 axes", func() { u.Slice(3, 0, 1) })
	})
}
