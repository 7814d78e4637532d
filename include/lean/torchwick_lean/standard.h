// The standard headers that every lean header needs. They may be precompiled, so the only features
// tested here and in bits/specfun.h are those that named_headers.cpp gives such a header.
#pragma once

// This and <math.h> change overload resolution: with neither, abs(-1.5) is 1. <math.h> also makes
// sqrt(2.0f) a float, so it comes only with the headers that bring it in torch.
// Source that calls abs gets it from the include paths that bring it in the installed release.
#if !defined(TORCHWICK_USES_PLAIN_ABS) || defined(__F16C__)
#include <stdlib.h>
#endif

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <exception>
#include <initializer_list>
#include <limits>
#include <optional>
#include <type_traits>
#include <typeinfo>
#include <utility>

#if defined(TORCHWICK_USES_MIN_MAX) && defined(__GLIBCXX__)
#include <bits/stl_algobase.h>
#elif defined(TORCHWICK_USES_MIN_MAX)
#include <algorithm>
#endif
