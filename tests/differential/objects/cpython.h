// The calls and macros of Python.h.
#pragma once

inline py::object steal(PyObject* made) {
  return made != nullptr ? py::reinterpret_steal<py::object>(made) : throw py::error_already_set();
}

inline PyObject* parse_and_build(PyObject* Py_UNUSED(self), PyObject* arguments,
                                 PyObject* keywords) {
  static const char* names[] = {"text", "number", "list", nullptr};
  const char* text = nullptr;
  Py_ssize_t size = 0;
  double number = 0.5;
  PyObject* list = Py_None;
  if (!PyArg_ParseTupleAndKeywords(arguments, keywords, "s#|dO!", const_cast<char**>(names), &text,
                                   &size, &number, &PyList_Type, &list)) {
    return nullptr;
  }
  return Py_BuildValue("(y#dO)", text, size, number, list);
}

inline PyObject* refuse(PyObject*, PyObject* given) {
  if (PyLong_CheckExact(given)) {
    Py_RETURN_TRUE;
  }
  return PyErr_Format(PyExc_TypeError, "%s is no int, %R", Py_TYPE(given)->tp_name, given);
}

inline void define_cpython(py::module_& m) {
  static PyMethodDef methods[] = {
      {"parse", reinterpret_cast<PyCFunction>(reinterpret_cast<void (*)()>(parse_and_build)),
       METH_VARARGS | METH_KEYWORDS, "Parses."},
      {"refuse", refuse, METH_O, nullptr},
      {"nothing", [](PyObject*, PyObject*) -> PyObject* { Py_RETURN_NONE; }, METH_NOARGS, nullptr},
      {}};
  static PyModuleDef definition = {PyModuleDef_HEAD_INIT, "plain", "Plain.", -1, methods};
  const py::object plain = steal(PyModule_Create(&definition));
  PyModule_AddIntConstant(plain.ptr(), "four", 4);
  PyModule_AddStringConstant(plain.ptr(), "text", "t");
  m.attr("plain") = plain;

  ON(c_checks, PyObject* o = x.ptr(); return py::cast(std::vector<int>{
      PyLong_Check(o), PyFloat_Check(o), PyBool_Check(o), PyUnicode_Check(o), PyBytes_Check(o),
      PyTuple_Check(o), PyList_Check(o), PyDict_Check(o), PyComplex_Check(o), PyAnySet_Check(o)}));
  ON(
      c_items, const py::object fast = steal(PySequence_Fast(x.ptr(), "no sequence"));
      const Py_ssize_t size = PySequence_Fast_GET_SIZE(fast.ptr());
      PyObject* list = PyList_New(size); PyObject* tuple = PyTuple_New(1);
      for (Py_ssize_t i = 0; i < size; ++i) {
        PyList_SET_ITEM(list, i, Py_NewRef(PySequence_Fast_GET_ITEM(fast.ptr(), i)));
      } PyTuple_SET_ITEM(tuple, 0, list);
      return steal(tuple));
  ON(
      c_number, const long number = PyLong_AsLong(x.ptr());
      if (number == -1 && PyErr_Occurred() != nullptr &&
          PyErr_ExceptionMatches(PyExc_OverflowError)) {
        PyErr_Clear();
        return py::str("too large");
      } return PyErr_Occurred() != nullptr
          ? steal(nullptr)
          : steal(PyFloat_FromDouble(number)));
  ALL(c_calls, steal(PyObject_CallFunction(x.ptr(), "is", 1, "a")),
      steal(PyObject_CallFunctionObjArgs(x.ptr(), Py_True, NULL)),
      steal(PyObject_CallMethod(x.ptr(), "__call__", nullptr)),
      steal(PyObject_CallOneArg(x.ptr(), Py_Ellipsis)));
  ON(c_threads, std::vector<int> held = {PyGILState_Check()};
     Py_BEGIN_ALLOW_THREADS held.push_back(PyGILState_Check());
     const PyGILState_STATE state = PyGILState_Ensure(); held.push_back(PyGILState_Check());
     PyGILState_Release(state); Py_END_ALLOW_THREADS held.push_back(PyGILState_Check());
     return py::cast(held));
}
