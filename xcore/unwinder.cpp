// Keeps an exception with one unwinder, in a process that has two.
//
// GStreamer brings in libunwind, which exports the same functions as libgcc_s. If libstdc++ was
// loaded before that, as by Python's cv2, it is bound to libgcc_s, while a library that is loaded
// later is bound to libunwind. An exception that one of them begins and the other resumes, after a
// destructor, crashes. So each of our shared objects has a private _Unwind_Resume, which calls
// whichever one libstdc++ is working with.
#include <cstring>

#if defined(__GLIBC__) && defined(__GLIBCXX__) && (defined(__x86_64__) || defined(__aarch64__))

#include <dlfcn.h>
#include <link.h>

#include <cstdlib>
#include <initializer_list>

namespace {

/// The address to which a loaded library's calls of `function` go, or null if it makes none.
void* binding_of(const link_map& library, const char* function) {
  const auto entry = [&library](ElfW(Sxword) tag) -> ElfW(Addr) {
    const ElfW(Dyn)* each = library.l_ld;
    while (each->d_tag != tag && each->d_tag != DT_NULL) ++each;
    return each->d_tag == tag ? each->d_un.d_ptr : 0;
  };
  // NOLINTBEGIN(performance-no-int-to-ptr): ELF keeps addresses as integers.
  const auto* symbols = reinterpret_cast<const ElfW(Sym)*>(entry(DT_SYMTAB));
  const auto* names = reinterpret_cast<const char*>(entry(DT_STRTAB));
  // The second table has the calls of a library that was built with -fno-plt.
  for (const bool in_plt : {true, false}) {
    const auto* slots = reinterpret_cast<const ElfW(Rela)*>(entry(in_plt ? DT_JMPREL : DT_RELA));
    const std::size_t count = entry(in_plt ? DT_PLTRELSZ : DT_RELASZ) / sizeof *slots;
    for (const auto* slot = slots; slot != slots + count; ++slot) {
      if (std::strcmp(names + symbols[ELF64_R_SYM(slot->r_info)].st_name, function) == 0)
        return *reinterpret_cast<void**>(library.l_addr + slot->r_offset);
    }
  }
  // NOLINTEND(performance-no-int-to-ptr)
  return nullptr;
}

void* find_resume() noexcept {
  void* unwinder = RTLD_DEFAULT;
  link_map* runtime = nullptr;
  void* handle = dlopen("libstdc++.so.6", RTLD_LAZY | RTLD_NOLOAD);
  if (handle != nullptr && dlinfo(handle, RTLD_DI_LINKMAP, &runtime) == 0) {
    // libstdc++ calls this before it runs a destructor, so even a lazy binding has been made.
    Dl_info owner{};
    if (dladdr(binding_of(*runtime, "_Unwind_GetLanguageSpecificData"), &owner) != 0)
      unwinder = dlopen(owner.dli_fname, RTLD_LAZY | RTLD_NOLOAD);
  }
  return dlsym(unwinder, "_Unwind_Resume");
}

}  // namespace

// A sanitizer would give it clean-up code, which ends in a call of this very function.
// NOLINTBEGIN(bugprone-reserved-identifier): the compiler calls it by this name.
extern "C"
    [[gnu::visibility("hidden"), gnu::used, gnu::no_sanitize_address, gnu::no_sanitize_thread]] void
    _Unwind_Resume(void* exception) {
  // NOLINTEND(bugprone-reserved-identifier)
  static const auto resume = reinterpret_cast<void (*)(void*)>(find_resume());
  resume(exception);
  std::abort();
}

#endif
