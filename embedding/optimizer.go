package embedding

import (
	"cmp"

	"github.com/suri/suri/kernels/pooling"
)

// A Method is a rule for updating rows. Package pooling has the formulas.
type Method = pooling.Method

// The methods.
const (
	SGD                = pooling.SGD
	RowwiseAdagrad     = pooling.RowwiseAdagrad
	Adam               = pooling.Adam
	PartialRowwiseAdam = pooling.PartialRowwiseAdam
)

// A Decay is the way in which [RowwiseAdagrad] applies its weight decay.
type Decay = pooling.Decay

// The kinds of decay.
const (
	NoDecay        = pooling.NoDecay
	L2Decay        = pooling.L2Decay
	DecoupledDecay = pooling.DecoupledDecay
)

// An Optimizer updates each row of a batch once, from the sum of its gradients. Other rows do not
// change. Its state lies inside the rows, and moves through the tiers with them.
type Optimizer struct {
	_ [0]func() // leaves room for fields that cannot be compared

	Method Method `json:"method"`

	// Where one of these four is zero, that of the last commit is used, or with none the default.
	LearningRate float32 `json:"learning_rate"` // default 0.01
	Epsilon      float32 `json:"epsilon"`       // default 1e-8
	Beta1        float32 `json:"beta1"`         // default 0.9
	Beta2        float32 `json:"beta2"`         // default 0.999

	// WeightDecay is decoupled in the Adam methods, and applied as Decay says in RowwiseAdagrad.
	WeightDecay float32 `json:"weight_decay"`
	Decay       Decay   `json:"decay"`

	// MaxGradient, if not zero, clamps each element of the output's gradient to ± this.
	MaxGradient float32 `json:"max_gradient"`
	// MaxNorm, if not zero, has RowwiseAdagrad scale a longer row down to this length.
	MaxNorm float32 `json:"max_norm"`

	// RowSteps has the Adam methods correct their bias by each row's own number of updates.
	RowSteps bool `json:"row_steps"`
	// RoundToNearest turns off the stochastic rounding of [Float16] weights.
	RoundToNearest bool `json:"round_to_nearest"`
}

var methodNames = [...]string{SGD: "SGD", RowwiseAdagrad: "row-wise Adagrad", Adam: "Adam", PartialRowwiseAdam: "partial row-wise Adam"}

var defaultOptimizer = Optimizer{LearningRate: 0.01, Epsilon: 1e-8, Beta1: 0.9, Beta2: 0.999}

func (o Optimizer) withDefaults(d Optimizer) Optimizer {
	o.LearningRate, o.Epsilon = cmp.Or(o.LearningRate, d.LearningRate), cmp.Or(o.Epsilon, d.Epsilon)
	o.Beta1, o.Beta2 = cmp.Or(o.Beta1, d.Beta1), cmp.Or(o.Beta2, d.Beta2)
	return o
}

func (o Optimizer) check() error {
	err := cmp.Or(
		checkSetting("LearningRate", o.LearningRate), checkSetting("Epsilon", o.Epsilon),
		checkSetting("Beta1", o.Beta1), checkSetting("Beta2", o.Beta2), checkSetting("WeightDecay", o.WeightDecay),
		checkSetting("MaxGradient", o.MaxGradient), checkSetting("MaxNorm", o.MaxNorm))
	switch {
	case err != nil:
		return err
	case o.Method < SGD || o.Method > PartialRowwiseAdam:
		return invalid("method %d is not SGD, RowwiseAdagrad, Adam or PartialRowwiseAdam", o.Method)
	case o.Decay < NoDecay || o.Decay > DecoupledDecay:
		return invalid("decay %d is not NoDecay, L2Decay or DecoupledDecay", o.Decay)
	case o.Beta1 >= 1 || o.Beta2 >= 1:
		return invalid("Beta1 and Beta2 are %g and %g, but must be below 1", o.Beta1, o.Beta2)
	case o.Method == SGD && o.WeightDecay != 0:
		return invalid("SGD has no WeightDecay")
	case o.Method != RowwiseAdagrad && (o.MaxNorm != 0 || o.Decay == L2Decay):
		return invalid("%s has no MaxNorm or L2Decay; RowwiseAdagrad does", methodNames[o.Method])
	case o.RowSteps && o.Method != Adam && o.Method != PartialRowwiseAdam:
		return invalid("%s has no RowSteps; the Adam methods do", methodNames[o.Method])
	}
	return nil
}

func checkSetting(name string, value float32) error {
	if value < 0 || !isFinite(value) {
		return invalid("%s is %g, but must be finite and not negative", name, value)
	}
	return nil
}

// step returns the settings of the update with the given number.
func (o Optimizer) step(number int64, seed uint64) pooling.Step {
	return pooling.Step{
		Number: number, Seed: seed, Method: o.Method, Decay: o.Decay,
		LearningRate: o.LearningRate, Epsilon: o.Epsilon, Beta1: o.Beta1, Beta2: o.Beta2,
		WeightDecay: o.WeightDecay, MaxGradient: o.MaxGradient, MaxNorm: o.MaxNorm,
		RowSteps: o.RowSteps, RoundToNearest: o.RoundToNearest,
	}
}
