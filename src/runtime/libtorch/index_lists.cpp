#include "runtime/libtorch/index_lists.h"

#include <span>

#include "runtime/libtorch/references.h"

namespace torchwick::runtime {
namespace {

Export<void(void*, Stack&& items, Returned&& type)> construct_list{
    "_ZN3c106detail8ListImplC1ESt6vectorINS_6IValueESaIS3_EENS_"
    "4Type24SingletonOrSharedTypePtrIS6_EE"};
Export<Returned()> optional_tensor_type{"_ZN3c1012OptionalType8ofTensorEv"};
Export<InPlace(const RawIValue&, const RawIValue&)> compare_ivalues{"_ZNK3c106IValue6equalsERKS0_"};

bool index_list_layout_holds() {
  const RawIValue none = {nullptr, 0};
  TorchStringStream text;
  print_ivalue(text, none);
  print_ivalue(text, {libtorch->undefined, 1});
  MarkedMemory answer;
  compare_ivalues.make_in(answer.bytes.data(), none, none);

  Stack items(2, none);
  const RawIValue* first = items.data();
  MarkedMemory memory;
  construct_list(memory.bytes.data(), std::move(items), borrowed_item_type());
  const RawListImpl& list = *memory.as<RawListImpl>();
  const bool holds = list.items[0] == first && list.items[1] == first + 2 && list.references == 0 &&
                     list.type[0] == borrowed_item_type().words[0] && list.type[1] == 0 &&
                     memory.is_untouched_from(sizeof(list));
  if (holds) {
    torch_free(list.items[0]);
  }
  return holds && text.str() == "None[ Tensor (undefined) ]" &&
         answer.is_untouched_from(sizeof(RawIValue));
}

}  // namespace

const LayoutCheck index_list_layout("lists", index_list_layout_holds);

Returned borrowed_item_type() {
  static const Returned type = optional_tensor_type();
  return {{type.words[0]}};
}

void* new_index_list(const tw_value& tensors) {
  Stack items;
  for (tw_tensor tensor :
       std::span(static_cast<const tw_tensor*>(tensors.p), static_cast<size_t>(tensors.size))) {
    items.push_back({tensor, tensor != nullptr ? 1U : 0U});
    retain_tensor(tensor);
  }
  return new_list(items, borrowed_item_type());
}

void* new_list(Stack& items, Returned type) {
  void* memory = torch_allocate(sizeof(RawListImpl));
  construct_list(memory, std::move(items), Returned(type));
  static_cast<RawListImpl*>(memory)->references = kOneStrongAndOneWeak;
  return memory;
}

}  // namespace torchwick::runtime
