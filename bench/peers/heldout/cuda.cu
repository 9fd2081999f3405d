#include "kernels.h"

#include "calls.h"
