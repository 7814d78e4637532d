// Tensors over others' memory, storages and allocators.
#pragma once

inline int released = 0;

// `released` counts a call of the deleter that was given the right address.
inline Tensor owned(int way, const std::vector<int64_t>& sizes) {
  static float numbers[12] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11};
  const auto count = [](void* data) { released += data == numbers ? 1 : 100; };
  const auto options = torch::dtype(torch::kFloat);
  switch (way) {
    case 0:
      return torch::from_blob(numbers, sizes, count, options.requires_grad(true));
    case 1:
      return torch::from_blob(numbers, sizes, {1, 3}, +count);
    case 2:
      return at::from_blob(numbers, sizes, {1, 3}, 2, std::function<void(void*)>(count), options,
                           at::Device(at::kCPU));
    case 3:
      return torch::from_blob(numbers, sizes, {1, 3}, nullptr, options);
    case 4:
      return at::for_blob(numbers, sizes).storage_offset(1).context(numbers, count).make_tensor();
    case 5:
      return at::for_blob(numbers, sizes).deleter(count).context(numbers, count).make_tensor();
    default:
      return torch::from_blob(calloc(12, 4), sizes, ::free, torch::kInt);
  }
}

inline std::string storage_facts(const Tensor& x, const Tensor& y) {
  const at::Storage storage = x.storage();
  const auto* first = static_cast<const char*>(x.const_data_ptr());
  return c10::str(storage.nbytes(), ' ', storage.device(), storage.device_type(),
                  first != nullptr ? first - static_cast<const char*>(storage.data()) : -1, ' ',
                  storage.data_ptr().get() == storage.mutable_data(),
                  storage.is_alias_of(y.storage()));
}

inline std::string pointer_facts() {
  at::DataPtr memory = c10::GetCPUAllocator()->allocate(100);
  static_cast<char*>(memory.get())[99] = 1;
  at::DataPtr moved = std::move(memory);
  int calls = 0;
  {
    const at::DataPtr own(
        &calls, &calls, [](void* count) { ++*static_cast<int*>(count); }, at::kCPU);
  }
  const std::string before = c10::str(moved != nullptr, moved.device(), calls,
                                      reinterpret_cast<uintptr_t>(moved.get()) % 64);
  moved.clear();
  return c10::str(before, moved == nullptr, at::getCPUAllocator()->allocate(0) == nullptr);
}

inline void add_memory(Cases& cases) {
  TEXT(has_storage, x.has_storage(), y.has_storage(), Tensor().has_storage());
  TEXT(is_alias_of, x.is_alias_of(x.detach()), x.is_alias_of(y));
  TEXT(storage, storage_facts(x, y));
  TEXT(no_storage, Tensor().storage().nbytes());
  TEXT(pointers, pointer_facts());
  DOES(set_data, x.set_data(y));
  DOES(increment_version, torch::autograd::increment_version(x);
       torch::autograd::impl::bump_version(x));
  STEPS(expect_contiguous, const c10::MaybeOwned<Tensor> dense = x.expect_contiguous();
        return {{*dense, *at::borrow_from_optional_tensor(std::optional(y))},
                c10::str(dense.unsafeIsBorrowed(), dense->dim())});
  STEPS(flatten, const Tensor flat = torch::utils::flatten_dense_tensors({x, y});
        return {torch::utils::unflatten_dense_tensors(flat, {x, y}), c10::str(flat.sizes())});
  TENSORS(empty_cpu, Tensor(at::detail::empty_cpu(x.sizes(), at::kLong)).zero_(),
          Tensor(at::detail::empty_cpu(x.sizes(), at::dtype(at::kHalf))).zero_(),
          Tensor(at::detail::empty_cpu({1, 2, 3, 4}, std::nullopt, std::nullopt, std::nullopt,
                                       false, at::MemoryFormat::ChannelsLast))
              .zero_(),
          Tensor(at::detail::empty_strided_cpu({2, 3}, {1, 2}, at::kInt)).zero_());
  TENSORS(empty_negative, Tensor(at::detail::empty_cpu({-1}, at::kLong)));
}
