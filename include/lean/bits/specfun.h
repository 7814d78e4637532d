// Stands in for the part of libstdc++'s <cmath> that defines std::cyl_bessel_j and its like. That
// part is nearly half of what nvcc spends on a small kernel, and it overloads nothing else, so it
// is read only by source that names one of those functions.
#ifndef TORCHWICK_IS_PRECOMPILING
#include <torchwick_named/features.h>
#endif

#ifdef TORCHWICK_USES_SPECIAL_MATH
#include_next <bits/specfun.h>
#else
// Source may lean on what the real file includes.
#include <limits>
#include <type_traits>
#ifdef TORCHWICK_USES_MIN_MAX
#include <bits/stl_algobase.h>
#endif
#endif
