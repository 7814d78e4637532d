#include "runtime/libtorch/custom_classes.h"

#include <new>
#include <optional>

#include "runtime/libtorch/exceptions.h"
#include "runtime/libtorch/parsed_schemas.h"
#include "runtime/libtorch/values.h"
#include "runtime/loader/loader.h"
#include "support/text.h"

namespace torchwick::runtime {
namespace {

using ClassType = TorchShared<void>;

// torch::jit::BuiltinOpFunction, whose name is a c10::QualifiedName. libtorch does not export its
// virtual functions, so they are taken from a method of one of torch's own classes.
struct RawMethod {
  void* const* functions;
  TorchVector<TorchString> name_parts;
  TorchString whole_name;
  TorchString class_name;
  TorchString name;
  TorchCallback<Stack> call;
  RawSchema schema;
  TorchString doc;
};

// torch::arg
struct RawDefault {
  TorchString name;
  std::optional<RawIValue> value;
};

// What torch's object holds.
struct Capsule final : TorchCounted {
  Capsule(void* held, void (*releases)(void*)) : object(held), release(releases) {}
  Capsule(const Capsule&) = delete;
  Capsule& operator=(const Capsule&) = delete;
  ~Capsule() override { release(object); }

  uint64_t references = kOneStrongAndOneWeak;
  void* object;
  void (*release)(void*);
};

#define TORCHWICK_STRING "NSt7__cxx1112basic_stringIcSt11char_traitsIcESaIcEEE"
Export<void(void*, const TorchString& space, const TorchString& name, TorchString&& doc,
            const void*, const void*)>
    construct_class{"_ZN5torch6detail10class_baseC1ERK" TORCHWICK_STRING "S9_S7_RKSt9type_infoSC_"};
Export<InPlace(const RawSchema*, std::array<uintptr_t, 2> defaults)> with_defaults{
    "_ZN5torch6detail10class_base16withNewArgumentsERKN3c1014FunctionSchemaESt16initializer_"
    "listINS_3argEE"};
Export<ClassType(const TorchString&)> find_class{"_ZN5torch14getCustomClassERK" TORCHWICK_STRING};
Export<const RawMethod*(void*, const TorchString&)> find_method{
    "_ZNK3c109ClassType10findMethodERK" TORCHWICK_STRING};
Export<void(void*, RawMethod*)> add_to_class{"_ZN3c109ClassType9addMethodEPN5torch3jit8FunctionE"};
Export<void(void*, RawMethod*)> add_static_to_class{
    "_ZN3c109ClassType15addStaticMethodEPN5torch3jit8FunctionE"};
Export<void(void*, const TorchString&, void*, void*)> add_property_to_class{
    "_ZN3c109ClassType11addPropertyERK" TORCHWICK_STRING "PN5torch3jit8FunctionESC_"};
// It takes over the method, from what stands for a unique_ptr.
Export<void(RawMethod*&&)> register_method{
    "_ZN5torch25registerCustomClassMethodESt10unique_ptrINS_3jit8FunctionESt14default_deleteIS2_"
    "EE"};
Export<Returned(ClassType&&, size_t slots)> create_object{
    "_ZN3c106ivalue6Object6createESt10shared_ptrINS_9ClassTypeEEm"};
Export<ClassType(void*)> class_of_object{"_ZNK3c106ivalue6Object4typeEv"};
Export<Returned(void*, const TorchString&)> get_slot{
    "_ZNK3c106ivalue6Object7getAttrERK" TORCHWICK_STRING};
Export<void(void*, const TorchString&, RawIValue&&)> set_slot{
    "_ZN3c106ivalue6Object7setAttrERK" TORCHWICK_STRING "NS_6IValueE"};
Export<void(void* expected, void* actual)> check_class{
    "_ZN3c106ivalue20checkCustomClassTypeEPKNS_9ClassTypeEPKNS_4TypeE"};
Export<bool(const RawIValue&)> is_custom_object{"_ZN5torch13isCustomClassERKN3c106IValueE"};
#undef TORCHWICK_STRING

constexpr const char* kKnownClass = "__torch__.torch.classes.quantized.LinearPackedParamsBase";
constexpr const char* kSlot = "capsule";

const RawMethod* known_method() {
  const ClassType type = find_class(kKnownClass);
  return type != nullptr ? find_method(type.get(), "__getstate__") : nullptr;
}

bool method_layout_holds() {
  const RawMethod* method = known_method();
  if (method == nullptr || !has_exact_class(method, "N5torch3jit17BuiltinOpFunctionE")) {
    return false;
  }
  // The first virtual function gives the last member.
  return method->name_parts.size() == 6 && method->name.size() == 12 && method->call &&
         method->schema.name_size() == 12 &&
         call_virtual<TorchStringView>(method, 0).data() == method->doc.data();
}

bool custom_class_layout_holds() {
  if (!schema_layout.holds() || !error_class_layout.holds() || !method_layout_holds()) {
    return false;
  }
  bool is_destroyed = false;
  {
    const OwnedIValue object(
        RawIValue{pointer_in(create_object(find_class(kKnownClass), 1)), kIsObject});
    OwnedIValue capsule(
        RawIValue{new Capsule(&is_destroyed, [](void* flag) { *static_cast<bool*>(flag) = true; }),
                  kIsCapsule});
    set_slot(object.payload, kSlot, std::move(capsule));
    if (!is_custom_object(object)) {
      return false;
    }
  }
  return is_destroyed && construct_class && with_defaults && add_to_class && add_static_to_class &&
         add_property_to_class && register_method && class_of_object && get_slot && check_class;
}

void make_schema(const tw_function& method, const std::string& signature, RawSchema* schema) {
  // A method's name may be a word that the parser keeps for itself.
  const std::string text = "method" + signature;
  if (method.parameters == nullptr) {
    parse_schema(text, schema);
  } else {
    std::vector<RawDefault> defaults;
    for (const tw_parameter& each :
         std::span(method.parameters, static_cast<size_t>(method.arguments->item_count - 1))) {
      defaults.push_back({each.name, (each.flags & TW_PARAMETER_DEFAULT) != 0
                                         ? std::optional(ivalue_in(each.default_value))
                                         : std::nullopt});
    }
    // libtorch exports nothing that destroys a schema.
    auto* unnamed = new RawSchema;
    parse_schema(text, unnamed);
    with_defaults.make_in(schema, unnamed,
                          torch_initializer_list(defaults.data(), defaults.size()));
  }
  schema->name() = method.name;
}

}  // namespace

const LayoutCheck custom_class_layout("custom-classes", custom_class_layout_holds);

const CustomClass& CustomClass::define(const tw_custom_class& custom, const tw_class_names& names) {
  if (!custom_class_layout.holds()) {
    throw_no_route("torch::class_");
  }
  MarkedMemory memory;
  construct_class(memory.bytes.data(), names.space, names.name, names.doc,
                  torch_type_info(names.pointer_type), torch_type_info(names.capsule_type));
  if (!memory.is_untouched_from(sizeof(Base))) {
    throw_no_route("torch::class_");
  }
  auto* made = new CustomClass(std::move(*memory.as<Base>()), custom.binary);
  if (*custom.slot == nullptr) {
    *custom.slot = made;
  }
  return *made;
}

const CustomClass& CustomClass::of(const tw_custom_class& custom) {
  if (*custom.slot == nullptr) {
    throw_torch_error("the class " + demangle(custom.mangled_name()) +
                      " is used before torch::class_ has registered it");
  }
  return *static_cast<const CustomClass*>(*custom.slot);
}

void* CustomClass::add_method(const tw_function& method, const std::string& signature,
                              std::function<void(Stack&)> call) const {
  const std::string whole = name() + "." + method.name;
  const Strings parts = split(whole, ".");
  auto* made =
      new (torch_allocate(sizeof(RawMethod))) RawMethod{known_method()->functions,
                                                        {parts.begin(), parts.end()},
                                                        whole,
                                                        name(),
                                                        method.name,
                                                        TorchCallback<Stack>(std::move(call)),
                                                        {},
                                                        method.doc};
  make_schema(method, signature, &made->schema);
  ((method.flags & TW_FUNCTION_STATIC) != 0 ? add_static_to_class : add_to_class)(base_.type.get(),
                                                                                  made);
  register_method(+made);
  return made;
}

void CustomClass::add_property(const std::string& name, void* getter, void* setter) const {
  add_property_to_class(base_.type.get(), name, getter, setter);
}

RawIValue CustomClass::new_object() const {
  return {pointer_in(create_object(ClassType(base_.type), 1)), kIsObject};
}

void CustomClass::fill(const tw_custom_class& custom, const RawIValue& boxed, void* object) {
  OwnedIValue capsule(RawIValue{new Capsule(object, custom.release), kIsCapsule});
  set_slot(boxed.payload, kSlot, std::move(capsule));
}

void* CustomClass::object_in(const RawIValue& boxed) const {
  if (boxed.kind != kIsObject) {
    throw_torch_error(std::string("Expected Object but got ") + kind_name(boxed));
  }
  check_class(base_.type.get(), class_of_object(boxed.payload).get());
  const OwnedIValue capsule(get_slot(boxed.payload, kSlot));
  if (capsule.kind != kIsCapsule) {
    throw_torch_error("this " + name() + " is used before its __init__ has run");
  }
  return static_cast<Capsule*>(capsule.payload)->object;
}

}  // namespace torchwick::runtime
