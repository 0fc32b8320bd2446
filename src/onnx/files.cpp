#include "onnx/files.h"

#ifdef _WIN32
#define NOMINMAX
#include <windows.h>
#else
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>
#endif

#include <algorithm>
#include <cerrno>
#include <system_error>

#include "core/error.h"

namespace tilewright::onnx {
namespace {

namespace fs = std::filesystem;

[[noreturn]] void cannot_read(const fs::path& path, const std::string& reason) {
  fail(ErrorKind::io, "cannot read \"{}\": {}", path.string(), reason);
}

fs::path real_path(const fs::path& path) {
  std::error_code error;
  fs::path real = fs::canonical(path, error);
  if (error) cannot_read(path, error.message());
  return real;
}

bool is_within(const fs::path& path, const fs::path& folder) {
  return std::mismatch(folder.begin(), folder.end(), path.begin(), path.end()).first ==
         folder.end();
}

}  // namespace

#ifdef _WIN32

Blob map_file(const fs::path& path) {
  const auto require = [&](bool succeeded) {
    if (!succeeded) cannot_read(path, std::system_category().message(GetLastError()));
  };
  using Handle = std::unique_ptr<void, decltype(&CloseHandle)>;
  const HANDLE opened =
      CreateFileW(path.c_str(), GENERIC_READ, FILE_SHARE_READ, nullptr, OPEN_EXISTING, 0, nullptr);
  require(opened != INVALID_HANDLE_VALUE);
  const Handle file(opened, CloseHandle);
  LARGE_INTEGER size;
  require(GetFileSizeEx(opened, &size));
  if (size.QuadPart == 0) return {};
  const Handle mapping(CreateFileMappingW(opened, nullptr, PAGE_READONLY, 0, 0, nullptr),
                       CloseHandle);
  require(mapping != nullptr);
  void* start = MapViewOfFile(mapping.get(), FILE_MAP_READ, 0, 0, 0);
  require(start != nullptr);
  return {.bytes = {static_cast<const std::byte*>(start), static_cast<std::size_t>(size.QuadPart)},
          .owner = std::shared_ptr<void>(start, UnmapViewOfFile)};
}

#else

namespace {

std::string last_error() { return std::generic_category().message(errno); }

class OpenFile {
 public:
  // Without O_NONBLOCK, a named pipe would wait for a writer before it could be refused.
  explicit OpenFile(const fs::path& path)
      : descriptor_(::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK)) {
    if (descriptor_ < 0) cannot_read(path, last_error());
  }
  OpenFile(const OpenFile&) = delete;
  OpenFile& operator=(const OpenFile&) = delete;
  ~OpenFile() { ::close(descriptor_); }

  int descriptor() const { return descriptor_; }

 private:
  int descriptor_;
};

}  // namespace

Blob map_file(const fs::path& path) {
  const OpenFile file(path);
  struct stat status = {};
  if (::fstat(file.descriptor(), &status) != 0) cannot_read(path, last_error());
  if (!S_ISREG(status.st_mode)) cannot_read(path, "it is not a regular file");
  const auto size = static_cast<std::size_t>(status.st_size);
  if (size == 0) return {};
  void* start = ::mmap(nullptr, size, PROT_READ, MAP_PRIVATE, file.descriptor(), 0);
  if (start == MAP_FAILED) cannot_read(path, last_error());
  return {.bytes = {static_cast<const std::byte*>(start), size},
          .owner = std::shared_ptr<void>(start, [size](void* pages) { ::munmap(pages, size); })};
}

#endif

Blob ExternalFiles::open(std::string_view location) {
  if (const auto found = files_.find(location); found != files_.end()) return found->second;
  return files_[std::string(location)] = map_file(resolve(location));
}

fs::path ExternalFiles::resolve(std::string_view location) const {
  const fs::path relative = fs::path(location).lexically_normal();
  if (relative.empty() || location.find('\0') != std::string_view::npos) {
    fail(ErrorKind::invalid_model, "a tensor's external data has no valid location");
  }
  if (!relative.has_root_path() && *relative.begin() != "..") {
    const fs::path folder = model_.has_parent_path() ? model_.parent_path() : ".";
    fs::path real = real_path(folder / relative);
    // In a model hub's cache, the model and its data are both links into one folder of blobs.
    const bool beside_model = real.parent_path() == real_path(model_).parent_path();
    if (beside_model || is_within(real, real_path(folder))) return real;
  }
  fail(ErrorKind::invalid_model, "the external data \"{}\" lies outside the model's folder",
       location);
}

}  // namespace tilewright::onnx
