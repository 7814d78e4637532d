// Read before each of the runtime's sources. gcc 16 would take C++20's members of std::string, such
// as starts_with, from its own libstdc++. With this value it compiles them, as earlier releases do.
#pragma once

#include <version>

#undef _GLIBCXX_EXTERN_TEMPLATE
#define _GLIBCXX_EXTERN_TEMPLATE (-1)  // NOLINT(bugprone-reserved-identifier)
