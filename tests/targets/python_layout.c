// Prints what an interpreter's own headers say for each row of model/runtimes/python/layouts.h. The test compiles it.
#define Py_BUILD_CORE 1
#include <Python.h>
#include <frameobject.h>
#include <internal/pycore_interp.h>
#include <internal/pycore_runtime.h>
#include <stddef.h>

#define MINOR PY_MINOR_VERSION
#define SAY(name, value) printf(#name " %ld\n", (long)(value))
#define AT(name, type, member) SAY(name, offsetof(type, member))

#if MINOR >= 11
#include <internal/pycore_dict.h>
#include <internal/pycore_frame.h>
#include <internal/pycore_object.h>
#endif
#if MINOR >= 14
#include <internal/pycore_interpframe_structs.h>
#endif

static void runtime(void) {
#if MINOR >= 13
    SAY(hasOffsetTable, offsetof(_PyRuntimeState, debug_offsets) == 0);
    AT(runtimeFinalizing, _Py_DebugOffsets, runtime_state.finalizing);
    AT(runtimeInterpreters, _Py_DebugOffsets, runtime_state.interpreters_head);
    AT(interpreterNext, _Py_DebugOffsets, interpreter_state.next);
    AT(interpreterThreads, _Py_DebugOffsets, interpreter_state.threads_head);
    AT(threadFrame, PyThreadState, current_frame);
#else
    AT(runtimeFinalizing, _PyRuntimeState, _finalizing);
    AT(runtimeInterpreters, _PyRuntimeState, interpreters.head);
    AT(interpreterNext, PyInterpreterState, next);
    AT(threadCall, PyThreadState, cframe);
#endif
#if MINOR == 10
    AT(interpreterThreads, PyInterpreterState, tstate_head);
    AT(threadFrame, PyThreadState, frame);
    AT(callPrevious, CFrame, previous);
#elif MINOR <= 12
    AT(interpreterThreads, PyInterpreterState, threads.head);
    AT(callFrame, _PyCFrame, current_frame);
#endif
#if MINOR == 11
    AT(callPrevious, _PyCFrame, previous);
#endif
    AT(threadNext, PyThreadState, next);
    AT(threadInterpreter, PyThreadState, interp);
}

static void frames(void) {
#if MINOR == 10
    AT(framePrevious, PyFrameObject, f_back);
    AT(frameCode, PyFrameObject, f_code);
    AT(frameGlobals, PyFrameObject, f_globals);
    AT(frameInstruction, PyFrameObject, f_lasti);
    AT(frameLocals, PyFrameObject, f_localsplus);
    AT(frameDepth, PyFrameObject, f_stackdepth);
    AT(frameStack, PyFrameObject, f_valuestack);
    AT(codeName, PyCodeObject, co_name);
    AT(codeLocalNames, PyCodeObject, co_varnames);
#else
    AT(framePrevious, _PyInterpreterFrame, previous);
    AT(frameGlobals, _PyInterpreterFrame, f_globals);
    AT(frameLocals, _PyInterpreterFrame, localsplus);
    AT(codeName, PyCodeObject, co_qualname);
    AT(codeLocalNames, PyCodeObject, co_localsplusnames);
    AT(codeStackSize, PyCodeObject, co_stacksize);
    AT(codeInstructions, PyCodeObject, co_code_adaptive);
    AT(generatorFrame, PyGenObject, gi_iframe);
    AT(generatorState, PyGenObject, gi_frame_state);
    SAY(generatorCleared, FRAME_CLEARED);
#endif
#if MINOR == 11
    AT(frameEntry, _PyInterpreterFrame, is_entry);
    SAY(entryFrom, 1);
#elif MINOR >= 12
    AT(frameEntry, _PyInterpreterFrame, owner);
#endif
#if MINOR == 12 || MINOR == 13
    SAY(entryFrom, FRAME_OWNED_BY_CSTACK);
#endif
#if MINOR == 11 || MINOR == 12
    AT(frameCode, _PyInterpreterFrame, f_code);
    AT(frameInstruction, _PyInterpreterFrame, prev_instr);
#elif MINOR >= 13
    AT(frameCode, _PyInterpreterFrame, f_executable);
    AT(frameInstruction, _PyInterpreterFrame, instr_ptr);
#endif
#if MINOR >= 14
    SAY(entryFrom, FRAME_OWNED_BY_INTERPRETER);
    AT(frameStack, _PyInterpreterFrame, stackpointer);
#elif MINOR >= 11
    AT(frameDepth, _PyInterpreterFrame, stacktop);
#endif
    AT(codeFile, PyCodeObject, co_filename);
    AT(codeFlags, PyCodeObject, co_flags);
    AT(codeFirstLine, PyCodeObject, co_firstlineno);
    AT(codeLines, PyCodeObject, co_linetable);
}

static void types(void) {
    AT(typeName, PyTypeObject, tp_name);
    AT(typeBasicSize, PyTypeObject, tp_basicsize);
    AT(typeItemSize, PyTypeObject, tp_itemsize);
    AT(typeFlags, PyTypeObject, tp_flags);
    AT(typeWeakList, PyTypeObject, tp_weaklistoffset);
    AT(typeMembers, PyTypeObject, tp_members);
    AT(typeBase, PyTypeObject, tp_base);
    AT(typeDict, PyTypeObject, tp_dict);
    AT(typeDictOffset, PyTypeObject, tp_dictoffset);
    AT(typeQualifiedName, PyHeapTypeObject, ht_qualname);
    AT(typeSharedKeys, PyHeapTypeObject, ht_cached_keys);
#if MINOR >= 11
    SAY(managedDictFlag, Py_TPFLAGS_MANAGED_DICT);
    SAY(preheaderFlags, MINOR == 11 ? Py_TPFLAGS_MANAGED_DICT : 0);
#endif
#if MINOR >= 12
    SAY(preheaderFlags, Py_TPFLAGS_PREHEADER);
#endif
#if MINOR >= 13
    SAY(inlineValuesFlag, Py_TPFLAGS_INLINE_VALUES);
    AT(valuesItems, PyDictValues, values);
#endif
}

static void containers(void) {
    AT(stringState, PyASCIIObject, state);
    SAY(asciiData, sizeof(PyASCIIObject));
    SAY(compactData, sizeof(PyCompactUnicodeObject));
    AT(tupleItems, PyTupleObject, ob_item);
    AT(listItems, PyListObject, ob_item);
    AT(listAllocated, PyListObject, allocated);
    AT(setMask, PySetObject, mask);
    AT(setTable, PySetObject, table);
    AT(bytearrayAllocated, PyByteArrayObject, ob_alloc);
    AT(dictUsed, PyDictObject, ma_used);
    AT(dictKeys, PyDictObject, ma_keys);
    AT(dictValues, PyDictObject, ma_values);
#if MINOR >= 11
    AT(keysLogSize, PyDictKeysObject, dk_log2_size);
    AT(keysEntries, PyDictKeysObject, dk_nentries);
    AT(keysIndices, PyDictKeysObject, dk_indices);
#endif
#if MINOR >= 12
    SAY(digitCountShift, _PyLong_NON_SIZE_BITS);
#endif
}

int main(void) {
    runtime();
    frames();
    types();
    containers();
    return 0;
}
