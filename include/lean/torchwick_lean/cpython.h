// The common macros and variables of Python.h, with its functions.
#pragma once

#include <torchwick_lean/cpython_functions.h>

namespace torchwick::lean {

#define TORCHWICK_SYMBOL(name) inline Symbol symbol_of_##name = {#name};
// clang-format off
TORCHWICK_SYMBOL(PyLong_Type) TORCHWICK_SYMBOL(PyFloat_Type) TORCHWICK_SYMBOL(PyBool_Type)
TORCHWICK_SYMBOL(PyUnicode_Type) TORCHWICK_SYMBOL(PyBytes_Type) TORCHWICK_SYMBOL(PyByteArray_Type)
TORCHWICK_SYMBOL(PyTuple_Type) TORCHWICK_SYMBOL(PyList_Type) TORCHWICK_SYMBOL(PyDict_Type)
TORCHWICK_SYMBOL(PySet_Type) TORCHWICK_SYMBOL(PyFrozenSet_Type) TORCHWICK_SYMBOL(PySlice_Type)
TORCHWICK_SYMBOL(PyType_Type) TORCHWICK_SYMBOL(PyModule_Type) TORCHWICK_SYMBOL(PyCapsule_Type)
TORCHWICK_SYMBOL(PyMemoryView_Type) TORCHWICK_SYMBOL(PyComplex_Type)
TORCHWICK_SYMBOL(PyExc_BaseException) TORCHWICK_SYMBOL(PyExc_Exception)
TORCHWICK_SYMBOL(PyExc_ArithmeticError) TORCHWICK_SYMBOL(PyExc_AssertionError)
TORCHWICK_SYMBOL(PyExc_AttributeError) TORCHWICK_SYMBOL(PyExc_BufferError)
TORCHWICK_SYMBOL(PyExc_ImportError) TORCHWICK_SYMBOL(PyExc_IndexError)
TORCHWICK_SYMBOL(PyExc_IOError) TORCHWICK_SYMBOL(PyExc_KeyError)
TORCHWICK_SYMBOL(PyExc_KeyboardInterrupt) TORCHWICK_SYMBOL(PyExc_LookupError)
TORCHWICK_SYMBOL(PyExc_MemoryError) TORCHWICK_SYMBOL(PyExc_ModuleNotFoundError)
TORCHWICK_SYMBOL(PyExc_NotImplementedError) TORCHWICK_SYMBOL(PyExc_OSError)
TORCHWICK_SYMBOL(PyExc_OverflowError) TORCHWICK_SYMBOL(PyExc_RuntimeError)
TORCHWICK_SYMBOL(PyExc_StopIteration) TORCHWICK_SYMBOL(PyExc_SystemError)
TORCHWICK_SYMBOL(PyExc_TimeoutError) TORCHWICK_SYMBOL(PyExc_TypeError)
TORCHWICK_SYMBOL(PyExc_ValueError) TORCHWICK_SYMBOL(PyExc_ZeroDivisionError)
TORCHWICK_SYMBOL(PyExc_DeprecationWarning) TORCHWICK_SYMBOL(PyExc_FutureWarning)
TORCHWICK_SYMBOL(PyExc_RuntimeWarning) TORCHWICK_SYMBOL(PyExc_UserWarning)
    // clang-format on
    inline Symbol symbol_of_none = {"_Py_NoneStruct"};
inline Symbol symbol_of_true = {"_Py_TrueStruct"};
inline Symbol symbol_of_false = {"_Py_FalseStruct"};
inline Symbol symbol_of_ellipsis = {"_Py_EllipsisObject"};
inline Symbol symbol_of_not_implemented = {"_Py_NotImplementedStruct"};

inline bool is_of_type(const void* object, PyTypeObject* type) {
  return type_of(object) == type || PyType_IsSubtype(type_of(object), type) != 0;
}

inline PyObject* new_reference(PyObject* object) {
  Py_IncRef(object);
  return object;
}

template <class T>
void clear_reference(T*& place) {
  Py_DecRef(reinterpret_cast<PyObject*>(std::exchange(place, nullptr)));
}

// Unlike the functions, CPython's macros leave the item that was there alive.
template <class Get, class Set>
void overwrite_item(const Get& get, const Set& set, PyObject* items, Py_ssize_t at,
                    PyObject* item) {
  Py_IncRef(get(items, at));
  set(items, at, item);
}

inline tw_guard* begin_guard(tw_guard_kind kind) {
  auto* guard = new tw_guard;
  check(runtime()->guard_enter(kind, 0, guard));
  return guard;
}

inline void end_guard(tw_guard* guard) {
  torchwick_table->guard_leave(guard);
  delete guard;
}

}  // namespace torchwick::lean

#define TORCHWICK_VARIABLE(Type, name) \
  (*static_cast<Type*>(::torchwick::lean::symbol_of_##name.address()))
#define TORCHWICK_CONSTANT(name) \
  (static_cast<PyObject*>(::torchwick::lean::symbol_of_##name.address()))

#define Py_None TORCHWICK_CONSTANT(none)
#define Py_True TORCHWICK_CONSTANT(true)
#define Py_False TORCHWICK_CONSTANT(false)
#define Py_Ellipsis TORCHWICK_CONSTANT(ellipsis)
#define Py_NotImplemented TORCHWICK_CONSTANT(not_implemented)

#define PyLong_Type TORCHWICK_VARIABLE(PyTypeObject, PyLong_Type)
#define PyFloat_Type TORCHWICK_VARIABLE(PyTypeObject, PyFloat_Type)
#define PyBool_Type TORCHWICK_VARIABLE(PyTypeObject, PyBool_Type)
#define PyUnicode_Type TORCHWICK_VARIABLE(PyTypeObject, PyUnicode_Type)
#define PyBytes_Type TORCHWICK_VARIABLE(PyTypeObject, PyBytes_Type)
#define PyByteArray_Type TORCHWICK_VARIABLE(PyTypeObject, PyByteArray_Type)
#define PyTuple_Type TORCHWICK_VARIABLE(PyTypeObject, PyTuple_Type)
#define PyList_Type TORCHWICK_VARIABLE(PyTypeObject, PyList_Type)
#define PyDict_Type TORCHWICK_VARIABLE(PyTypeObject, PyDict_Type)
#define PySet_Type TORCHWICK_VARIABLE(PyTypeObject, PySet_Type)
#define PyFrozenSet_Type TORCHWICK_VARIABLE(PyTypeObject, PyFrozenSet_Type)
#define PySlice_Type TORCHWICK_VARIABLE(PyTypeObject, PySlice_Type)
#define PyType_Type TORCHWICK_VARIABLE(PyTypeObject, PyType_Type)
#define PyModule_Type TORCHWICK_VARIABLE(PyTypeObject, PyModule_Type)
#define PyCapsule_Type TORCHWICK_VARIABLE(PyTypeObject, PyCapsule_Type)
#define PyMemoryView_Type TORCHWICK_VARIABLE(PyTypeObject, PyMemoryView_Type)
#define PyComplex_Type TORCHWICK_VARIABLE(PyTypeObject, PyComplex_Type)

#define PyExc_BaseException TORCHWICK_VARIABLE(PyObject*, PyExc_BaseException)
#define PyExc_Exception TORCHWICK_VARIABLE(PyObject*, PyExc_Exception)
#define PyExc_ArithmeticError TORCHWICK_VARIABLE(PyObject*, PyExc_ArithmeticError)
#define PyExc_AssertionError TORCHWICK_VARIABLE(PyObject*, PyExc_AssertionError)
#define PyExc_AttributeError TORCHWICK_VARIABLE(PyObject*, PyExc_AttributeError)
#define PyExc_BufferError TORCHWICK_VARIABLE(PyObject*, PyExc_BufferError)
#define PyExc_ImportError TORCHWICK_VARIABLE(PyObject*, PyExc_ImportError)
#define PyExc_IndexError TORCHWICK_VARIABLE(PyObject*, PyExc_IndexError)
#define PyExc_IOError TORCHWICK_VARIABLE(PyObject*, PyExc_IOError)
#define PyExc_KeyError TORCHWICK_VARIABLE(PyObject*, PyExc_KeyError)
#define PyExc_KeyboardInterrupt TORCHWICK_VARIABLE(PyObject*, PyExc_KeyboardInterrupt)
#define PyExc_LookupError TORCHWICK_VARIABLE(PyObject*, PyExc_LookupError)
#define PyExc_MemoryError TORCHWICK_VARIABLE(PyObject*, PyExc_MemoryError)
#define PyExc_ModuleNotFoundError TORCHWICK_VARIABLE(PyObject*, PyExc_ModuleNotFoundError)
#define PyExc_NotImplementedError TORCHWICK_VARIABLE(PyObject*, PyExc_NotImplementedError)
#define PyExc_OSError TORCHWICK_VARIABLE(PyObject*, PyExc_OSError)
#define PyExc_OverflowError TORCHWICK_VARIABLE(PyObject*, PyExc_OverflowError)
#define PyExc_RuntimeError TORCHWICK_VARIABLE(PyObject*, PyExc_RuntimeError)
#define PyExc_StopIteration TORCHWICK_VARIABLE(PyObject*, PyExc_StopIteration)
#define PyExc_SystemError TORCHWICK_VARIABLE(PyObject*, PyExc_SystemError)
#define PyExc_TimeoutError TORCHWICK_VARIABLE(PyObject*, PyExc_TimeoutError)
#define PyExc_TypeError TORCHWICK_VARIABLE(PyObject*, PyExc_TypeError)
#define PyExc_ValueError TORCHWICK_VARIABLE(PyObject*, PyExc_ValueError)
#define PyExc_ZeroDivisionError TORCHWICK_VARIABLE(PyObject*, PyExc_ZeroDivisionError)
#define PyExc_DeprecationWarning TORCHWICK_VARIABLE(PyObject*, PyExc_DeprecationWarning)
#define PyExc_FutureWarning TORCHWICK_VARIABLE(PyObject*, PyExc_FutureWarning)
#define PyExc_RuntimeWarning TORCHWICK_VARIABLE(PyObject*, PyExc_RuntimeWarning)
#define PyExc_UserWarning TORCHWICK_VARIABLE(PyObject*, PyExc_UserWarning)

// As in Python.h, these take a pointer to any kind of object.
#define TORCHWICK_ANY(object) ((PyObject*)(object))
#define Py_TYPE(object) (::torchwick::lean::type_of(object))
#define Py_IS_TYPE(object, type) (Py_TYPE(object) == (type))
#define PyObject_TypeCheck(object, type) (int{::torchwick::lean::is_of_type(object, type)})
#define Py_INCREF(object) Py_IncRef(TORCHWICK_ANY(object))
#define Py_DECREF(object) Py_DecRef(TORCHWICK_ANY(object))
#define Py_XINCREF(object) Py_INCREF(object)
#define Py_XDECREF(object) Py_DECREF(object)
#define Py_CLEAR(place) ::torchwick::lean::clear_reference(place)
#define Py_NewRef(object) (::torchwick::lean::new_reference(TORCHWICK_ANY(object)))
#define Py_XNewRef(object) Py_NewRef(object)
#define Py_IsNone(object) (TORCHWICK_ANY(object) == Py_None)
#define Py_RETURN_NONE return Py_NewRef(Py_None)
#define Py_RETURN_TRUE return Py_NewRef(Py_True)
#define Py_RETURN_FALSE return Py_NewRef(Py_False)
#define Py_RETURN_NOTIMPLEMENTED return Py_NewRef(Py_NotImplemented)
#define Py_UNUSED(name) torchwick_unused_##name [[maybe_unused]]
#define PyDoc_STR(text) text
#define PyDoc_STRVAR(name, text) static const char name[] = text

#define PyLong_Check(object) PyObject_TypeCheck(object, &PyLong_Type)
#define PyFloat_Check(object) PyObject_TypeCheck(object, &PyFloat_Type)
#define PyBool_Check(object) PyObject_TypeCheck(object, &PyBool_Type)
#define PyUnicode_Check(object) PyObject_TypeCheck(object, &PyUnicode_Type)
#define PyBytes_Check(object) PyObject_TypeCheck(object, &PyBytes_Type)
#define PyByteArray_Check(object) PyObject_TypeCheck(object, &PyByteArray_Type)
#define PyTuple_Check(object) PyObject_TypeCheck(object, &PyTuple_Type)
#define PyList_Check(object) PyObject_TypeCheck(object, &PyList_Type)
#define PyDict_Check(object) PyObject_TypeCheck(object, &PyDict_Type)
#define PySet_Check(object) PyObject_TypeCheck(object, &PySet_Type)
#define PyFrozenSet_Check(object) PyObject_TypeCheck(object, &PyFrozenSet_Type)
#define PySlice_Check(object) PyObject_TypeCheck(object, &PySlice_Type)
#define PyType_Check(object) PyObject_TypeCheck(object, &PyType_Type)
#define PyModule_Check(object) PyObject_TypeCheck(object, &PyModule_Type)
#define PyMemoryView_Check(object) PyObject_TypeCheck(object, &PyMemoryView_Type)
#define PyComplex_Check(object) PyObject_TypeCheck(object, &PyComplex_Type)
#define PyLong_CheckExact(object) Py_IS_TYPE(object, &PyLong_Type)
#define PyFloat_CheckExact(object) Py_IS_TYPE(object, &PyFloat_Type)
#define PyUnicode_CheckExact(object) Py_IS_TYPE(object, &PyUnicode_Type)
#define PyBytes_CheckExact(object) Py_IS_TYPE(object, &PyBytes_Type)
#define PyTuple_CheckExact(object) Py_IS_TYPE(object, &PyTuple_Type)
#define PyList_CheckExact(object) Py_IS_TYPE(object, &PyList_Type)
#define PyDict_CheckExact(object) Py_IS_TYPE(object, &PyDict_Type)
#define PyCapsule_CheckExact(object) Py_IS_TYPE(object, &PyCapsule_Type)
#define PyAnySet_Check(object) (PySet_Check(object) || PyFrozenSet_Check(object))

#define PyTuple_GET_SIZE(tuple) PyTuple_Size(TORCHWICK_ANY(tuple))
#define PyList_GET_SIZE(list) PyList_Size(TORCHWICK_ANY(list))
#define PyBytes_GET_SIZE(bytes) PyBytes_Size(TORCHWICK_ANY(bytes))
#define PyBytes_AS_STRING(bytes) PyBytes_AsString(TORCHWICK_ANY(bytes))
#define PyFloat_AS_DOUBLE(number) PyFloat_AsDouble(TORCHWICK_ANY(number))
#define PyTuple_GET_ITEM(tuple, at) PyTuple_GetItem(TORCHWICK_ANY(tuple), at)
#define PyList_GET_ITEM(list, at) PyList_GetItem(TORCHWICK_ANY(list), at)
#define PyTuple_SET_ITEM(tuple, at, item)                                                       \
  ::torchwick::lean::overwrite_item(PyTuple_GetItem, PyTuple_SetItem, TORCHWICK_ANY(tuple), at, \
                                    TORCHWICK_ANY(item))
#define PyList_SET_ITEM(list, at, item)                                                      \
  ::torchwick::lean::overwrite_item(PyList_GetItem, PyList_SetItem, TORCHWICK_ANY(list), at, \
                                    TORCHWICK_ANY(item))
#define PySequence_Fast_GET_SIZE(items) \
  (PyList_Check(items) ? PyList_GET_SIZE(items) : PyTuple_GET_SIZE(items))
#define PySequence_Fast_GET_ITEM(items, at) \
  (PyList_Check(items) ? PyList_GET_ITEM(items, at) : PyTuple_GET_ITEM(items, at))
#define PyObject_CallOneArg(function, argument) \
  PyObject_CallFunctionObjArgs(function, argument, nullptr)

#define Py_LT 0
#define Py_LE 1
#define Py_EQ 2
#define Py_NE 3
#define Py_GT 4
#define Py_GE 5

#define PyBUF_SIMPLE 0
#define PyBUF_WRITABLE 0x1
#define PyBUF_FORMAT 0x4
#define PyBUF_ND 0x8
#define PyBUF_STRIDES 0x18
#define PyBUF_C_CONTIGUOUS 0x38
#define PyBUF_READ 0x100
#define PyBUF_WRITE 0x200

// The runtime decides what holding the GIL means, so these go through it. A state is its guard.
using PyGILState_STATE = tw_guard*;
#define PyGILState_Check() (int{::torchwick::lean::python()->has_gil()})
#define PyGILState_Ensure() (::torchwick::lean::begin_guard(TW_GUARD_ACQUIRE_GIL))
#define PyGILState_Release(state) (::torchwick::lean::end_guard(state))
#define PyEval_SaveThread() \
  (reinterpret_cast<PyThreadState*>(::torchwick::lean::begin_guard(TW_GUARD_RELEASE_GIL)))
#define PyEval_RestoreThread(state) \
  (::torchwick::lean::end_guard(reinterpret_cast<tw_guard*>(state)))
#define Py_UNBLOCK_THREADS _save = PyEval_SaveThread();
#define Py_BLOCK_THREADS PyEval_RestoreThread(_save);
#define Py_BEGIN_ALLOW_THREADS \
  {                            \
    PyThreadState* _save;      \
    Py_UNBLOCK_THREADS
#define Py_END_ALLOW_THREADS \
  Py_BLOCK_THREADS           \
  }
