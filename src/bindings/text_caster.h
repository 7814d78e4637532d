// std::string to and from Python without loss. Paths and compiler output need not be UTF-8, so
// other bytes cross as surrogates, and Python may also pass bytes.
#pragma once

#include <nanobind/nanobind.h>

#include <string>

template <>
struct nanobind::detail::type_caster<std::string> {
  NB_TYPE_CASTER(std::string, const_name("str"))

  bool from_python(handle source, uint32_t /*flags*/, cleanup_list* /*cleanup*/) noexcept {
    const object encoded =
        PyUnicode_Check(source.ptr())
            ? steal(PyUnicode_AsEncodedString(source.ptr(), "utf-8", "surrogateescape"))
            : borrow(source);
    if (!encoded.is_valid() || !PyBytes_Check(encoded.ptr())) {
      PyErr_Clear();
      return false;
    }
    value.assign(PyBytes_AsString(encoded.ptr()), static_cast<size_t>(PyBytes_Size(encoded.ptr())));
    return true;
  }

  static handle from_cpp(const std::string& text, rv_policy /*policy*/,
                         cleanup_list* /*cleanup*/) noexcept {
    return PyUnicode_DecodeUTF8(text.data(), static_cast<Py_ssize_t>(text.size()),
                                "surrogateescape");
  }
};
