#include "file_access.hpp"

#include <linux/limits.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "barynet/core/buffer.hpp"

namespace barynet {
namespace {

// Linux presents access control lists as these attributes.
bool copy_access_lists(const char* model, const char* file) {
  Buffer<char> list(XATTR_SIZE_MAX);
  for (const char* name : {"system.posix_acl_access", "system.nfs4_acl"}) {
    const ssize_t size = getxattr(model, name, list.data(), list.size());
    if (size < 0) {
      removexattr(file, name);  // The new file may have inherited one from its folder.
    } else if (setxattr(file, name, list.data(), size, 0) != 0) {
      return false;
    }
  }
  return true;
}

}  // namespace

bool copy_access(const std::string& model, const std::string& file) {
  struct stat wanted {};
  struct stat own {};
  if (stat(model.c_str(), &wanted) != 0 || stat(file.c_str(), &own) != 0) return false;
  const bool same_owners = own.st_uid == wanted.st_uid && own.st_gid == wanted.st_gid;
  if (!same_owners && chown(file.c_str(), wanted.st_uid, wanted.st_gid) != 0) return false;
  chmod(file.c_str(), wanted.st_mode & ACCESSPERMS);  // Some file systems have no permissions.
  return copy_access_lists(model.c_str(), file.c_str());
}

}  // namespace barynet
