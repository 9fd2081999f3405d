// Has the compiler use the widest vectors of the machine, which GCC by default does not.
#pragma once

#ifdef __AVX512F__
#pragma GCC target("prefer-vector-width=512")
#define VECTOR_FLOATS 16
#else
#define VECTOR_FLOATS 8
#endif
