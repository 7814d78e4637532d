// The common functions of CPython's API. Each is an object that finds the function when first
// called.
#pragma once

#include <torchwick_lean/cpython_calls.h>

using PyCapsule_Destructor = void (*)(PyObject*);

struct Py_buffer {
  void* buf;
  PyObject* obj;
  Py_ssize_t len;
  Py_ssize_t itemsize;
  int readonly;
  int ndim;
  char* format;
  Py_ssize_t* shape;
  Py_ssize_t* strides;
  Py_ssize_t* suboffsets;
  void* internal;
};

#define TORCHWICK_FINDS(name, ...) inline ::torchwick::lean::CFunction<__VA_ARGS__> name{{#name}};
// For those that may run any Python code, for as long as it likes.
#define TORCHWICK_RUNS(name, ...) \
  inline ::torchwick::lean::CFunction<__VA_ARGS__> name{{#name, true}};
// Up to Python 3.12, a format with a length in it needs the other function.
#ifdef PY_SSIZE_T_CLEAN
#define TORCHWICK_FORMATS(name, ...) \
  inline ::torchwick::lean::CFunction<__VA_ARGS__> name{{"_" #name "_SizeT", true}};
#else
#define TORCHWICK_FORMATS TORCHWICK_RUNS
#endif

inline namespace torchwick_v1_cpython {

TORCHWICK_FINDS(PyBool_FromLong, PyObject*(long))
TORCHWICK_FINDS(PyBuffer_Release, void(Py_buffer*))
TORCHWICK_FINDS(PyByteArray_AsString, char*(PyObject*))
TORCHWICK_FINDS(PyByteArray_FromObject, PyObject*(PyObject*))
TORCHWICK_FINDS(PyByteArray_FromStringAndSize, PyObject*(const char*, Py_ssize_t))
TORCHWICK_FINDS(PyByteArray_Size, Py_ssize_t(PyObject*))
TORCHWICK_FINDS(PyBytes_AsString, char*(PyObject*))
TORCHWICK_FINDS(PyBytes_AsStringAndSize, int(PyObject*, char**, Py_ssize_t*))
TORCHWICK_FINDS(PyBytes_FromString, PyObject*(const char*))
TORCHWICK_FINDS(PyBytes_FromStringAndSize, PyObject*(const char*, Py_ssize_t))
TORCHWICK_FINDS(PyBytes_Size, Py_ssize_t(PyObject*))
TORCHWICK_FINDS(PyCallable_Check, int(PyObject*))
TORCHWICK_FINDS(PyCapsule_GetContext, void*(PyObject*))
TORCHWICK_FINDS(PyCapsule_GetName, const char*(PyObject*))
TORCHWICK_FINDS(PyCapsule_GetPointer, void*(PyObject*, const char*))
TORCHWICK_FINDS(PyCapsule_IsValid, int(PyObject*, const char*))
TORCHWICK_FINDS(PyCapsule_New, PyObject*(void*, const char*, PyCapsule_Destructor))
TORCHWICK_FINDS(PyCapsule_SetContext, int(PyObject*, void*))
TORCHWICK_FINDS(PyCapsule_SetName, int(PyObject*, const char*))
TORCHWICK_FINDS(PyCapsule_SetPointer, int(PyObject*, void*))
TORCHWICK_FINDS(PyDict_Clear, void(PyObject*))
TORCHWICK_FINDS(PyDict_Contains, int(PyObject*, PyObject*))
TORCHWICK_FINDS(PyDict_Copy, PyObject*(PyObject*))
TORCHWICK_FINDS(PyDict_DelItem, int(PyObject*, PyObject*))
TORCHWICK_FINDS(PyDict_DelItemString, int(PyObject*, const char*))
TORCHWICK_FINDS(PyDict_GetItem, PyObject*(PyObject*, PyObject*))
TORCHWICK_FINDS(PyDict_GetItemString, PyObject*(PyObject*, const char*))
TORCHWICK_FINDS(PyDict_GetItemWithError, PyObject*(PyObject*, PyObject*))
TORCHWICK_FINDS(PyDict_Items, PyObject*(PyObject*))
TORCHWICK_FINDS(PyDict_Keys, PyObject*(PyObject*))
TORCHWICK_FINDS(PyDict_New, PyObject*())
TORCHWICK_FINDS(PyDict_Next, int(PyObject*, Py_ssize_t*, PyObject**, PyObject**))
TORCHWICK_FINDS(PyDict_SetItem, int(PyObject*, PyObject*, PyObject*))
TORCHWICK_FINDS(PyDict_SetItemString, int(PyObject*, const char*, PyObject*))
TORCHWICK_FINDS(PyDict_Size, Py_ssize_t(PyObject*))
TORCHWICK_FINDS(PyDict_Update, int(PyObject*, PyObject*))
TORCHWICK_FINDS(PyDict_Values, PyObject*(PyObject*))
TORCHWICK_FINDS(PyErr_CheckSignals, int())
TORCHWICK_FINDS(PyErr_Clear, void())
TORCHWICK_FINDS(PyErr_ExceptionMatches, int(PyObject*))
TORCHWICK_FINDS(PyErr_Fetch, void(PyObject**, PyObject**, PyObject**))
TORCHWICK_FINDS(PyErr_Format, PyObject*(PyObject*, const char*, ...))
TORCHWICK_FINDS(PyErr_GivenExceptionMatches, int(PyObject*, PyObject*))
TORCHWICK_FINDS(PyErr_NewException, PyObject*(const char*, PyObject*, PyObject*))
TORCHWICK_FINDS(PyErr_NoMemory, PyObject*())
TORCHWICK_FINDS(PyErr_NormalizeException, void(PyObject**, PyObject**, PyObject**))
TORCHWICK_FINDS(PyErr_Occurred, PyObject*())
TORCHWICK_FINDS(PyErr_Print, void())
TORCHWICK_FINDS(PyErr_Restore, void(PyObject*, PyObject*, PyObject*))
TORCHWICK_FINDS(PyErr_SetNone, void(PyObject*))
TORCHWICK_FINDS(PyErr_SetObject, void(PyObject*, PyObject*))
TORCHWICK_FINDS(PyErr_SetString, void(PyObject*, const char*))
TORCHWICK_FINDS(PyErr_WarnEx, int(PyObject*, const char*, Py_ssize_t))
TORCHWICK_FINDS(PyErr_WriteUnraisable, void(PyObject*))
TORCHWICK_FINDS(PyEval_GetBuiltins, PyObject*())
TORCHWICK_FINDS(PyException_GetTraceback, PyObject*(PyObject*))
TORCHWICK_FINDS(PyException_SetCause, void(PyObject*, PyObject*))
TORCHWICK_FINDS(PyException_SetContext, void(PyObject*, PyObject*))
TORCHWICK_FINDS(PyFloat_AsDouble, double(PyObject*))
TORCHWICK_FINDS(PyFloat_FromDouble, PyObject*(double))
TORCHWICK_FINDS(PyFrozenSet_New, PyObject*(PyObject*))
TORCHWICK_FINDS(PyImport_AddModule, PyObject*(const char*))
TORCHWICK_FINDS(PyIndex_Check, int(PyObject*))
TORCHWICK_FINDS(PyIter_Check, int(PyObject*))
TORCHWICK_FINDS(PyIter_Next, PyObject*(PyObject*))
TORCHWICK_FINDS(PyList_Append, int(PyObject*, PyObject*))
TORCHWICK_FINDS(PyList_AsTuple, PyObject*(PyObject*))
TORCHWICK_FINDS(PyList_GetItem, PyObject*(PyObject*, Py_ssize_t))
TORCHWICK_FINDS(PyList_GetSlice, PyObject*(PyObject*, Py_ssize_t, Py_ssize_t))
TORCHWICK_FINDS(PyList_Insert, int(PyObject*, Py_ssize_t, PyObject*))
TORCHWICK_FINDS(PyList_New, PyObject*(Py_ssize_t))
TORCHWICK_FINDS(PyList_SetItem, int(PyObject*, Py_ssize_t, PyObject*))
TORCHWICK_FINDS(PyList_SetSlice, int(PyObject*, Py_ssize_t, Py_ssize_t, PyObject*))
TORCHWICK_FINDS(PyList_Size, Py_ssize_t(PyObject*))
TORCHWICK_FINDS(PyLong_AsLong, long(PyObject*))
TORCHWICK_FINDS(PyLong_AsLongLong, long long(PyObject*))
TORCHWICK_FINDS(PyLong_AsSize_t, size_t(PyObject*))
TORCHWICK_FINDS(PyLong_AsSsize_t, Py_ssize_t(PyObject*))
TORCHWICK_FINDS(PyLong_AsUnsignedLong, unsigned long(PyObject*))
TORCHWICK_FINDS(PyLong_AsUnsignedLongLong, unsigned long long(PyObject*))
TORCHWICK_FINDS(PyLong_AsVoidPtr, void*(PyObject*))
TORCHWICK_FINDS(PyLong_FromLong, PyObject*(long))
TORCHWICK_FINDS(PyLong_FromLongLong, PyObject*(long long))
TORCHWICK_FINDS(PyLong_FromSize_t, PyObject*(size_t))
TORCHWICK_FINDS(PyLong_FromSsize_t, PyObject*(Py_ssize_t))
TORCHWICK_FINDS(PyLong_FromUnsignedLong, PyObject*(unsigned long))
TORCHWICK_FINDS(PyLong_FromUnsignedLongLong, PyObject*(unsigned long long))
TORCHWICK_FINDS(PyLong_FromVoidPtr, PyObject*(void*))
TORCHWICK_FINDS(PyMapping_Check, int(PyObject*))
TORCHWICK_FINDS(PyMemoryView_FromMemory, PyObject*(char*, Py_ssize_t, int))
TORCHWICK_FINDS(PyMemoryView_FromObject, PyObject*(PyObject*))
TORCHWICK_FINDS(PyModule_AddIntConstant, int(PyObject*, const char*, long))
TORCHWICK_FINDS(PyModule_AddObject, int(PyObject*, const char*, PyObject*))
TORCHWICK_FINDS(PyModule_AddObjectRef, int(PyObject*, const char*, PyObject*))
TORCHWICK_FINDS(PyModule_AddStringConstant, int(PyObject*, const char*, const char*))
TORCHWICK_FINDS(PyModule_GetDict, PyObject*(PyObject*))
TORCHWICK_FINDS(PyNumber_Absolute, PyObject*(PyObject*))
TORCHWICK_FINDS(PyNumber_Add, PyObject*(PyObject*, PyObject*))
TORCHWICK_FINDS(PyNumber_And, PyObject*(PyObject*, PyObject*))
TORCHWICK_FINDS(PyNumber_Check, int(PyObject*))
TORCHWICK_FINDS(PyNumber_Float, PyObject*(PyObject*))
TORCHWICK_FINDS(PyNumber_InPlaceAdd, PyObject*(PyObject*, PyObject*))
TORCHWICK_FINDS(PyNumber_InPlaceAnd, PyObject*(PyObject*, PyObject*))
TORCHWICK_FINDS(PyNumber_InPlaceLshift, PyObject*(PyObject*, PyObject*))
TORCHWICK_FINDS(PyNumber_InPlaceMultiply, PyObject*(PyObject*, PyObject*))
TORCHWICK_FINDS(PyNumber_InPlaceOr, PyObject*(PyObject*, PyObject*))
TORCHWICK_FINDS(PyNumber_InPlaceRshift, PyObject*(PyObject*, PyObject*))
TORCHWICK_FINDS(PyNumber_InPlaceSubtract, PyObject*(PyObject*, PyObject*))
TORCHWICK_FINDS(PyNumber_InPlaceTrueDivide, PyObject*(PyObject*, PyObject*))
TORCHWICK_FINDS(PyNumber_InPlaceXor, PyObject*(PyObject*, PyObject*))
TORCHWICK_FINDS(PyNumber_Index, PyObject*(PyObject*))
TORCHWICK_FINDS(PyNumber_Invert, PyObject*(PyObject*))
TORCHWICK_FINDS(PyNumber_Long, PyObject*(PyObject*))
TORCHWICK_FINDS(PyNumber_Lshift, PyObject*(PyObject*, PyObject*))
TORCHWICK_FINDS(PyNumber_Multiply, PyObject*(PyObject*, PyObject*))
TORCHWICK_FINDS(PyNumber_Negative, PyObject*(PyObject*))
TORCHWICK_FINDS(PyNumber_Or, PyObject*(PyObject*, PyObject*))
TORCHWICK_FINDS(PyNumber_Rshift, PyObject*(PyObject*, PyObject*))
TORCHWICK_FINDS(PyNumber_Subtract, PyObject*(PyObject*, PyObject*))
TORCHWICK_FINDS(PyNumber_TrueDivide, PyObject*(PyObject*, PyObject*))
TORCHWICK_FINDS(PyNumber_Xor, PyObject*(PyObject*, PyObject*))
TORCHWICK_FINDS(PyObject_CheckBuffer, int(PyObject*))
TORCHWICK_FINDS(PyObject_DelItem, int(PyObject*, PyObject*))
TORCHWICK_FINDS(PyObject_Dir, PyObject*(PyObject*))
TORCHWICK_FINDS(PyObject_GetAttr, PyObject*(PyObject*, PyObject*))
TORCHWICK_FINDS(PyObject_GetAttrString, PyObject*(PyObject*, const char*))
TORCHWICK_FINDS(PyObject_GetBuffer, int(PyObject*, Py_buffer*, int))
TORCHWICK_FINDS(PyObject_GetItem, PyObject*(PyObject*, PyObject*))
TORCHWICK_FINDS(PyObject_GetIter, PyObject*(PyObject*))
TORCHWICK_FINDS(PyObject_HasAttr, int(PyObject*, PyObject*))
TORCHWICK_FINDS(PyObject_HasAttrString, int(PyObject*, const char*))
TORCHWICK_FINDS(PyObject_Hash, Py_ssize_t(PyObject*))
TORCHWICK_FINDS(PyObject_IsInstance, int(PyObject*, PyObject*))
TORCHWICK_FINDS(PyObject_IsSubclass, int(PyObject*, PyObject*))
TORCHWICK_FINDS(PyObject_IsTrue, int(PyObject*))
TORCHWICK_FINDS(PyObject_Length, Py_ssize_t(PyObject*))
TORCHWICK_FINDS(PyObject_Not, int(PyObject*))
TORCHWICK_FINDS(PyObject_Repr, PyObject*(PyObject*))
TORCHWICK_FINDS(PyObject_RichCompareBool, int(PyObject*, PyObject*, int))
TORCHWICK_FINDS(PyObject_SetAttr, int(PyObject*, PyObject*, PyObject*))
TORCHWICK_FINDS(PyObject_SetAttrString, int(PyObject*, const char*, PyObject*))
TORCHWICK_FINDS(PyObject_SetItem, int(PyObject*, PyObject*, PyObject*))
TORCHWICK_FINDS(PyObject_Size, Py_ssize_t(PyObject*))
TORCHWICK_FINDS(PyObject_Str, PyObject*(PyObject*))
TORCHWICK_FINDS(PyObject_Type, PyObject*(PyObject*))
TORCHWICK_FINDS(PySequence_Check, int(PyObject*))
TORCHWICK_FINDS(PySequence_Contains, int(PyObject*, PyObject*))
TORCHWICK_FINDS(PySequence_Fast, PyObject*(PyObject*, const char*))
TORCHWICK_FINDS(PySequence_GetItem, PyObject*(PyObject*, Py_ssize_t))
TORCHWICK_FINDS(PySequence_Length, Py_ssize_t(PyObject*))
TORCHWICK_FINDS(PySequence_List, PyObject*(PyObject*))
TORCHWICK_FINDS(PySequence_SetItem, int(PyObject*, Py_ssize_t, PyObject*))
TORCHWICK_FINDS(PySequence_Size, Py_ssize_t(PyObject*))
TORCHWICK_FINDS(PySequence_Tuple, PyObject*(PyObject*))
TORCHWICK_FINDS(PySet_Add, int(PyObject*, PyObject*))
TORCHWICK_FINDS(PySet_Clear, int(PyObject*))
TORCHWICK_FINDS(PySet_Contains, int(PyObject*, PyObject*))
TORCHWICK_FINDS(PySet_New, PyObject*(PyObject*))
TORCHWICK_FINDS(PySet_Size, Py_ssize_t(PyObject*))
TORCHWICK_FINDS(PySlice_AdjustIndices, Py_ssize_t(Py_ssize_t, Py_ssize_t*, Py_ssize_t*, Py_ssize_t))
TORCHWICK_FINDS(PySlice_New, PyObject*(PyObject*, PyObject*, PyObject*))
TORCHWICK_FINDS(PySlice_Unpack, int(PyObject*, Py_ssize_t*, Py_ssize_t*, Py_ssize_t*))
TORCHWICK_FINDS(PyTuple_GetItem, PyObject*(PyObject*, Py_ssize_t))
TORCHWICK_FINDS(PyTuple_GetSlice, PyObject*(PyObject*, Py_ssize_t, Py_ssize_t))
TORCHWICK_FINDS(PyTuple_New, PyObject*(Py_ssize_t))
TORCHWICK_FINDS(PyTuple_Pack, PyObject*(Py_ssize_t, ...))
TORCHWICK_FINDS(PyTuple_SetItem, int(PyObject*, Py_ssize_t, PyObject*))
TORCHWICK_FINDS(PyTuple_Size, Py_ssize_t(PyObject*))
TORCHWICK_FINDS(PyType_IsSubtype, int(PyTypeObject*, PyTypeObject*))
TORCHWICK_FINDS(PyUnicode_AsUTF8, const char*(PyObject*))
TORCHWICK_FINDS(PyUnicode_AsUTF8AndSize, const char*(PyObject*, Py_ssize_t*))
TORCHWICK_FINDS(PyUnicode_AsUTF8String, PyObject*(PyObject*))
TORCHWICK_FINDS(PyUnicode_FromFormat, PyObject*(const char*, ...))
TORCHWICK_FINDS(PyUnicode_FromString, PyObject*(const char*))
TORCHWICK_FINDS(PyUnicode_FromStringAndSize, PyObject*(const char*, Py_ssize_t))
TORCHWICK_FINDS(PyUnicode_GetLength, Py_ssize_t(PyObject*))
TORCHWICK_FINDS(PyUnicode_InternFromString, PyObject*(const char*))
TORCHWICK_FINDS(PyWeakref_NewRef, PyObject*(PyObject*, PyObject*))
TORCHWICK_FINDS(Py_DecRef, void(PyObject*))
TORCHWICK_FINDS(Py_IncRef, void(PyObject*))
TORCHWICK_FINDS(Py_IsInitialized, int())

TORCHWICK_RUNS(PyObject_Call, PyObject*(PyObject*, PyObject*, PyObject*))
TORCHWICK_RUNS(PyObject_CallObject, PyObject*(PyObject*, PyObject*))
TORCHWICK_RUNS(PyObject_CallNoArgs, PyObject*(PyObject*))
TORCHWICK_RUNS(PyObject_CallFunctionObjArgs, PyObject*(PyObject*, ...))
TORCHWICK_RUNS(PyObject_CallMethodObjArgs, PyObject*(PyObject*, PyObject*, ...))
TORCHWICK_RUNS(PyImport_ImportModule, PyObject*(const char*))

#ifdef PY_SSIZE_T_CLEAN
inline namespace with_lengths {
#else
inline namespace without_lengths {
#endif
TORCHWICK_FORMATS(Py_BuildValue, PyObject*(const char*, ...))
TORCHWICK_FORMATS(PyArg_ParseTuple, int(PyObject*, const char*, ...))
TORCHWICK_FORMATS(PyArg_ParseTupleAndKeywords,
                  int(PyObject*, PyObject*, const char*, const char* const*, ...))
TORCHWICK_FORMATS(PyObject_CallFunction, PyObject*(PyObject*, const char*, ...))
TORCHWICK_FORMATS(PyObject_CallMethod, PyObject*(PyObject*, const char*, const char*, ...))
}

}  // namespace torchwick_v1_cpython
