#include "engine/lean/standard_names.h"

namespace torchwick {
namespace {

using Row = std::pair<const char*, std::string_view>;

// What the lean headers always include is left out: <cmath>, <cstdlib>, <cstdint>, <limits>,
// <optional>, <type_traits> and <utility>.
constexpr Row kLibraryNames[] = {
    {"algorithm",
     "all_of any_of binary_search clamp copy copy_backward copy_if copy_n count count_if equal "
     "equal_range fill fill_n "
     "find find_if find_if_not for_each generate generate_n is_sorted lexicographical_compare "
     "lower_bound make_heap "
     "max_element merge min_element minmax minmax_element mismatch next_permutation none_of "
     "nth_element partial_sort "
     "partition pop_heap push_heap remove remove_if replace replace_if reverse reverse_copy rotate "
     "shuffle sort "
     "sort_heap stable_partition stable_sort swap_ranges transform unique upper_bound"},
    {"array", "array to_array"},
    {"atomic", "atomic atomic_bool atomic_flag atomic_int atomic_ref memory_order_relaxed"},
    {"bit",
     "bit_cast bit_ceil bit_floor bit_width countl_zero countr_zero has_single_bit popcount"},
    {"bitset", "bitset"},
    {"chrono", "chrono"},
    {"complex", "complex polar"},
    {"condition_variable", "condition_variable"},
    {"deque", "deque"},
    {"fstream", "fstream ifstream ofstream"},
    {"functional",
     "bind cref equal_to function greater greater_equal hash invoke less less_equal minus "
     "multiplies plus ref "
     "reference_wrapper"},
    {"future", "async future promise"},
    {"iomanip", "setfill setprecision setw"},
    {"iostream", "cerr cin clog cout"},
    {"iterator",
     "advance back_inserter begin data distance end inserter iterator_traits next prev size"},
    {"list", "list"},
    {"map", "map multimap"},
    {"memory", "addressof align allocator make_shared make_unique shared_ptr unique_ptr weak_ptr"},
    {"mutex", "call_once lock_guard mutex once_flag recursive_mutex scoped_lock unique_lock"},
    {"new", "bad_alloc nothrow"},
    {"numeric",
     "accumulate exclusive_scan gcd inclusive_scan inner_product iota lcm partial_sum reduce"},
    {"queue", "priority_queue queue"},
    {"random",
     "bernoulli_distribution default_random_engine mt19937 mt19937_64 normal_distribution "
     "random_device "
     "uniform_int_distribution uniform_real_distribution"},
    {"set", "multiset set"},
    {"sstream",
     "boolalpha endl fixed flush hex istringstream ostream ostringstream scientific setfill "
     "setprecision setw "
     "stringstream cerr clog cout ofstream"},
    {"stack", "stack"},
    {"stdexcept",
     "domain_error invalid_argument length_error logic_error out_of_range overflow_error "
     "range_error runtime_error "
     "underflow_error"},
    {"string", "getline stod stof stoi stol stoll stoul string to_string"},
    {"string_view", "string_view"},
    {"thread", "this_thread thread"},
    {"tuple", "apply forward_as_tuple ignore make_tuple tie tuple tuple_cat"},
    {"unordered_map", "unordered_map"},
    {"unordered_set", "unordered_set"},
    {"variant", "get_if holds_alternative monostate variant visit"},
    {"vector", "vector"}};

}  // namespace

bool uses_from_std(const Names& names, std::string_view list) {
  return std::ranges::any_of(split(list, " "), [&](const std::string& name) {
    return names.uses_namespace_std ? names.has(name) : names.use_of(name).in_std;
  });
}

std::set<std::string> standard_headers_for(const Names& names) {
  std::set<std::string> headers;
  for (const auto& [header, list] : kLibraryNames) {
    if (uses_from_std(names, list)) {
      headers.insert(header);
    }
  }
  return headers;
}

}  // namespace torchwick
