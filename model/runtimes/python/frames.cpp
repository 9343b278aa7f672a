#include "model/runtimes/python/frames.h"

#include "model/core/text.h"

#include <algorithm>

namespace tidemark::python {
namespace {

FrameClass classOfSource(const SourceFrame& frame) {
    // "<string>" has the methods that dataclasses and namedtuple generate.
    if (startsWithAny(frame.file, {"<frozen importlib", "<frozen runpy"}) ||
        (frame.file == "<string>" && (frame.function.ends_with("__init__") || frame.function == "<lambda>")))
        return FrameClass::Plumbing;
    if ((frame.module == "asyncio" &&
         (frame.function.ends_with("_run_once") || frame.function.ends_with("Handle._run"))) ||
        (frame.module == "socketserver" && frame.function.ends_with("serve_forever")) ||
        (frame.module == "_pytest" && frame.function == "wrap_session"))
        return FrameClass::Loop;
    if (containsAny(frame.file, {"-packages/"}))
        return FrameClass::Package;
    // A script in bin/ without an ending is a launcher that an installer wrote.
    if (frame.file.starts_with('<') || containsAny(frame.file, {"/lib/python3"}) ||
        (containsAny(frame.file, {"/bin/"}) && frame.shortFile.find('.') == std::string::npos))
        return FrameClass::Standard;
    return frame.whose;
}

/// "msgspec._core", for an extension's file.
std::string importNameOf(std::string_view path) {
    constexpr std::string_view kPackagesFolder = "-packages/";
    const std::size_t packages = path.rfind(kPackagesFolder);
    std::string name(packages == std::string_view::npos ? baseName(path)
                                                        : path.substr(packages + kPackagesFolder.size()));
    name.resize(name.find('.', name.rfind('/') + 1));
    std::ranges::replace(name, '/', '.');
    return name;
}

} // namespace

bool isUsersFile(const std::string& file) {
    return classOfSource({.file = file, .shortFile = std::string(baseName(file))}) == FrameClass::User;
}

void classFrame(SourceFrame& frame) {
    if (frame.managed) {
        frame.whose = classOfSource(frame);
        frame.imports = frame.file.starts_with("<frozen importlib");
    } else if (startsWithAny(frame.shortName,
                             {"PyMem_", "_PyMem_", "PyObject_Malloc", "PyObject_Calloc", "PyObject_Realloc",
                              "_PyObject_Malloc", "_PyObject_Calloc", "_PyObject_Realloc", "pybind11::", "_PyEval_",
                              "cfunction_", "_PyObject_MakeTpCall", "_PyObject_Vectorcall", "PyObject_Vectorcall",
                              "pymalloc_"})) {
        frame.whose = FrameClass::Plumbing;
    } else if (startsWithAny(frame.library, {"python", "libpython"})) {
        frame.whose = FrameClass::Runtime;
    } else {
        frame.extension = containsAny(frame.library, {".cpython-", ".abi3.so"});
        if (frame.extension)
            frame.library = importNameOf(frame.module);
        if (containsAny(frame.module, {"/uvloop/", "/greenlet/", "/lib-dynload/_asyncio"}))
            frame.whose = FrameClass::Loop;
        else if (containsAny(frame.module, {"/lib-dynload/"}))
            frame.whose = FrameClass::Standard;
        else if (containsAny(frame.module, {"-packages/"}))
            frame.whose = FrameClass::Package;
    }
}

} // namespace tidemark::python
