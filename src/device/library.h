// GPU interfaces are opened at run time, so that a user needs only the one that they use.
#pragma once

#include <initializer_list>
#include <string>

namespace tilewright {

/// A shared library. It stays loaded for good, because drivers leave threads and exit handlers.
class Library {
 public:
  /// Opens the first of `names` that loads, or fails with `remedy` in the message.
  Library(std::initializer_list<const char*> names, const char* remedy);

  template <class Function>
  void load(Function*& function, const char* name) const {
    function = reinterpret_cast<Function*>(symbol(name));
  }

 private:
  void* symbol(const char* name) const;

  std::string name_;
  void* handle_ = nullptr;
};

}  // namespace tilewright
