// CPython's C API, found by name in the running interpreter, so that one file serves every release.
//
// The names and numbers are CPython's. An object's header differs between builds, and is larger in
// a free-threaded one, so its size is measured and every object here is opaque.
#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>

namespace torchwick::runtime {

struct PyObject;
struct PyThreadState;
using Py_ssize_t = ptrdiff_t;

struct PyMethodDef {
  const char* name;
  void* function;
  int flags;
  const char* doc;
};
constexpr int METH_VARARGS = 1;
constexpr int METH_KEYWORDS = 2;
constexpr int METH_NOARGS = 4;
constexpr int METH_O = 8;
constexpr int METH_FASTCALL = 0x80;

// A slot of a type or of a module.
struct PySlot {
  int slot;
  void* value;
};
constexpr int Py_nb_bool = 9;
constexpr int Py_tp_base = 48;
constexpr int Py_tp_call = 50;
constexpr int Py_tp_dealloc = 52;
constexpr int Py_tp_doc = 56;
constexpr int Py_tp_init = 60;
constexpr int Py_tp_methods = 64;
constexpr int Py_tp_new = 65;
constexpr int Py_tp_members = 72;
constexpr int Py_tp_free = 74;

struct PyTypeSpec {
  const char* name;
  int size;
  int item_size;
  unsigned flags;
  PySlot* slots;
};
constexpr unsigned Py_TPFLAGS_DISALLOW_INSTANTIATION = 1U << 7;
constexpr unsigned Py_TPFLAGS_BASETYPE = 1U << 10;

struct PyMemberDef {
  const char* name;
  int type;
  Py_ssize_t offset;
  int flags;
  const char* doc;
};
constexpr int Py_T_PYSSIZET = 19;
constexpr int Py_READONLY = 1;

struct PyComplex {
  double real;
  double imaginary;
};

#define TORCHWICK_CPYTHON_NAMES(X)                                         \
  X(PyErr_SetString, void(PyObject*, const char*))                         \
  X(PyExc_ImportError, PyObject*)                                          \
  X(PyBool_FromLong, PyObject*(long))                                      \
  X(PyBool_Type, PyObject)                                                 \
  X(PyByteArray_AsString, char*(PyObject*))                                \
  X(PyByteArray_FromStringAndSize, PyObject*(const char*, Py_ssize_t))     \
  X(PyByteArray_Size, Py_ssize_t(PyObject*))                               \
  X(PyByteArray_Type, PyObject)                                            \
  X(PyBytes_AsStringAndSize, int(PyObject*, const char**, Py_ssize_t*))    \
  X(PyBytes_Type, PyObject)                                                \
  X(PyCFunction_GetFunction, void*(PyObject*))                             \
  X(PyCFunction_GetSelf, PyObject*(PyObject*))                             \
  X(PyCFunction_NewEx, PyObject*(PyMethodDef*, PyObject*, PyObject*))      \
  X(PyCFunction_Type, PyObject)                                            \
  X(PyCapsule_GetName, const char*(PyObject*))                             \
  X(PyCapsule_GetPointer, void*(PyObject*, const char*))                   \
  X(PyCapsule_IsValid, int(PyObject*, const char*))                        \
  X(PyCapsule_New, PyObject*(const void*, const char*, void*))             \
  X(PyCapsule_Type, PyObject)                                              \
  X(PyComplex_AsCComplex, PyComplex(PyObject*))                            \
  X(PyComplex_FromDoubles, PyObject*(double, double))                      \
  X(PyComplex_Type, PyObject)                                              \
  X(PyDict_DelItem, int(PyObject*, PyObject*))                             \
  X(PyDict_GetItem, PyObject*(PyObject*, PyObject*))                       \
  X(PyDict_GetItemString, PyObject*(PyObject*, const char*))               \
  X(PyDict_Keys, PyObject*(PyObject*))                                     \
  X(PyDict_New, PyObject*())                                               \
  X(PyDict_Next, int(PyObject*, Py_ssize_t*, PyObject**, PyObject**))      \
  X(PyDict_SetItem, int(PyObject*, PyObject*, PyObject*))                  \
  X(PyDict_SetItemString, int(PyObject*, const char*, PyObject*))          \
  X(PyDict_Size, Py_ssize_t(PyObject*))                                    \
  X(PyDict_Type, PyObject)                                                 \
  X(PyDict_Update, int(PyObject*, PyObject*))                              \
  X(PyErr_Clear, void())                                                   \
  X(PyErr_Fetch, void(PyObject**, PyObject**, PyObject**))                 \
  X(PyErr_Format, PyObject*(PyObject*, const char*, ...))                  \
  X(PyErr_NoMemory, PyObject*())                                           \
  X(PyErr_NormalizeException, void(PyObject**, PyObject**, PyObject**))    \
  X(PyErr_Occurred, PyObject*())                                           \
  X(PyErr_Print, void())                                                   \
  X(PyErr_Restore, void(PyObject*, PyObject*, PyObject*))                  \
  X(PyEval_EvalCode, PyObject*(PyObject*, PyObject*, PyObject*))           \
  X(PyEval_RestoreThread, void(PyThreadState*))                            \
  X(PyEval_SaveThread, PyThreadState*())                                   \
  X(PyExc_IndexError, PyObject*)                                           \
  X(PyExc_MemoryError, PyObject*)                                          \
  X(PyExc_NotImplementedError, PyObject*)                                  \
  X(PyExc_OverflowError, PyObject*)                                        \
  X(PyExc_RuntimeError, PyObject*)                                         \
  X(PyExc_TypeError, PyObject*)                                            \
  X(PyExc_ValueError, PyObject*)                                           \
  X(PyException_GetTraceback, PyObject*(PyObject*))                        \
  X(PyException_SetCause, void(PyObject*, PyObject*))                      \
  X(PyException_SetContext, void(PyObject*, PyObject*))                    \
  X(PyException_SetTraceback, int(PyObject*, PyObject*))                   \
  X(PyFloat_AsDouble, double(PyObject*))                                   \
  X(PyFloat_FromDouble, PyObject*(double))                                 \
  X(PyFloat_Type, PyObject)                                                \
  X(PyFrozenSet_Type, PyObject)                                            \
  X(PyGILState_Check, int())                                               \
  X(PyGILState_Ensure, int())                                              \
  X(PyGILState_GetThisThreadState, PyThreadState*())                       \
  X(PyGILState_Release, void(int))                                         \
  X(PyGen_Type, PyObject)                                                  \
  X(PyImport_AddModuleObject, PyObject*(PyObject*))                        \
  X(PyImport_ImportModule, PyObject*(const char*))                         \
  X(PyIndex_Check, int(PyObject*))                                         \
  X(PyInstanceMethod_New, PyObject*(PyObject*))                            \
  X(PyInterpreterState_Get, void*())                                       \
  X(PyInterpreterState_GetDict, PyObject*(void*))                          \
  X(PyList_Append, int(PyObject*, PyObject*))                              \
  X(PyList_GetItem, PyObject*(PyObject*, Py_ssize_t))                      \
  X(PyList_New, PyObject*(Py_ssize_t))                                     \
  X(PyList_SetItem, int(PyObject*, Py_ssize_t, PyObject*))                 \
  X(PyList_Size, Py_ssize_t(PyObject*))                                    \
  X(PyList_Type, PyObject)                                                 \
  X(PyLong_AsLongLong, long long(PyObject*))                               \
  X(PyLong_AsLongLongAndOverflow, long long(PyObject*, int*))              \
  X(PyLong_AsUnsignedLongLong, unsigned long long(PyObject*))              \
  X(PyLong_AsUnsignedLongLongMask, unsigned long long(PyObject*))          \
  X(PyLong_FromLongLong, PyObject*(long long))                             \
  X(PyLong_FromUnsignedLongLong, PyObject*(unsigned long long))            \
  X(PyLong_Type, PyObject)                                                 \
  X(PyMapping_Check, int(PyObject*))                                       \
  X(PyMapping_HasKeyString, int(PyObject*, const char*))                   \
  X(PyModuleDef_Init, PyObject*(void*))                                    \
  X(PyModule_Create2, PyObject*(void*, int))                               \
  X(PyModule_GetDef, void*(PyObject*))                                     \
  X(PyModule_GetDict, PyObject*(PyObject*))                                \
  X(PyModule_GetNameObject, PyObject*(PyObject*))                          \
  X(PyModule_New, PyObject*(const char*))                                  \
  X(PyNumber_Check, int(PyObject*))                                        \
  X(PyNumber_Float, PyObject*(PyObject*))                                  \
  X(PyNumber_Long, PyObject*(PyObject*))                                   \
  X(PyObject_CallObject, PyObject*(PyObject*, PyObject*))                  \
  X(PyObject_ClearWeakRefs, void(PyObject*))                               \
  X(PyObject_GetAttrString, PyObject*(PyObject*, const char*))             \
  X(PyObject_HasAttrString, int(PyObject*, const char*))                   \
  X(PyObject_Repr, PyObject*(PyObject*))                                   \
  X(PyObject_SetAttrString, int(PyObject*, const char*, PyObject*))        \
  X(PyObject_Str, PyObject*(PyObject*))                                    \
  X(PyBaseObject_Type, PyObject)                                           \
  X(PyProperty_Type, PyObject)                                             \
  X(PySequence_Check, int(PyObject*))                                      \
  X(PySequence_Size, Py_ssize_t(PyObject*))                                \
  X(PySequence_Tuple, PyObject*(PyObject*))                                \
  X(PySet_Type, PyObject)                                                  \
  X(PySlice_New, PyObject*(PyObject*, PyObject*, PyObject*))               \
  X(PyStaticMethod_New, PyObject*(PyObject*))                              \
  X(PyTuple_GetItem, PyObject*(PyObject*, Py_ssize_t))                     \
  X(PyTuple_New, PyObject*(Py_ssize_t))                                    \
  X(PyTuple_SetItem, int(PyObject*, Py_ssize_t, PyObject*))                \
  X(PyTuple_Size, Py_ssize_t(PyObject*))                                   \
  X(PyTuple_Type, PyObject)                                                \
  X(PyType_FromSpecWithBases, PyObject*(PyTypeSpec*, PyObject*))           \
  X(PyType_GenericAlloc, PyObject*(PyObject*, Py_ssize_t))                 \
  X(PyType_GenericNew, PyObject*(PyObject*, PyObject*, PyObject*))         \
  X(PyType_GetSlot, void*(PyObject*, int))                                 \
  X(PyType_IsSubtype, int(PyObject*, PyObject*))                           \
  X(PyType_Type, PyObject)                                                 \
  X(PyUnicode_AsUTF8AndSize, const char*(PyObject*, Py_ssize_t*))          \
  X(PyUnicode_Compare, int(PyObject*, PyObject*))                          \
  X(PyUnicode_DecodeUTF8, PyObject*(const char*, Py_ssize_t, const char*)) \
  X(PyUnicode_EncodeFSDefault, PyObject*(PyObject*))                       \
  X(PyUnicode_InternFromString, PyObject*(const char*))                    \
  X(PyUnicode_Type, PyObject)                                              \
  X(PyWeakref_NewRef, PyObject*(PyObject*, PyObject*))                     \
  X(Py_BuildValue, PyObject*(const char*, ...))                            \
  X(Py_CompileString, PyObject*(const char*, const char*, int))            \
  X(Py_DecRef, void(PyObject*))                                            \
  X(Py_GetVersion, const char*())                                          \
  X(Py_IncRef, void(PyObject*))                                            \
  X(Py_IsInitialized, int())

#define TORCHWICK_DECLARE(name, ...) inline std::add_pointer_t<__VA_ARGS__> name = nullptr;
TORCHWICK_CPYTHON_NAMES(TORCHWICK_DECLARE)
TORCHWICK_DECLARE(Py_None, PyObject)
TORCHWICK_DECLARE(Py_True, PyObject)
TORCHWICK_DECLARE(Py_Ellipsis, PyObject)
TORCHWICK_DECLARE(Py_NotImplemented, PyObject)
// Set only in a free-threaded Python.
TORCHWICK_DECLARE(PyCriticalSection_Begin, void(void*, PyObject*))
TORCHWICK_DECLARE(PyCriticalSection_End, void(void*))
#undef TORCHWICK_DECLARE

inline size_t object_header_size = 0;

inline bool is_free_threaded() { return PyCriticalSection_Begin != nullptr; }

// Fills in all of the above. False, with an ImportError set, if this Python is not as expected.
bool find_cpython();

// What follows an object's header.
template <class Body>
Body& body_of(PyObject* object) {
  return *reinterpret_cast<Body*>(reinterpret_cast<char*>(object) + object_header_size);
}

// The header ends with the type, and a type's name follows its item count. find_cpython checks
// both.
inline PyObject*& type_of(PyObject* object) { return *(&body_of<PyObject*>(object) - 1); }
inline const char* type_name(PyObject* type) { return *(&body_of<const char*>(type) + 1); }

inline bool is_instance(PyObject* object, PyObject* type) {
  return type_of(object) == type || PyType_IsSubtype(type_of(object), type) != 0;
}

template <class Function>
Function* slot_of(PyObject* type, int slot) {
  return reinterpret_cast<Function*>(PyType_GetSlot(type, slot));
}

inline PyObject* new_reference(PyObject* object) {
  Py_IncRef(object);
  return object;
}

}  // namespace torchwick::runtime
