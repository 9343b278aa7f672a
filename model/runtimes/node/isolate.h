// What V8 keeps for one thread outside its pages: the heap's limit, the handles that C++ code holds, and the stack.
// None of their places is exported, so each is found by its shape.
#pragma once

#include "model/runtimes/process_image.h"

#include <optional>

namespace tidemark::node {

struct Handle {
    Address place = 0;
    std::uint64_t value = 0;
    bool isWeak = false;
    // A weak one has these, for when its object has gone.
    Address parameter = 0;
    Address callback = 0;
};

struct Stack {
    Address start = 0;
    Address end = 0;
    bool isBlocked = false; ///< Then all of it is in use. Of a running thread, only some may be.
};

class Isolate {
public:
    /// None if what is at `heap` does not look like V8's, as when its thread is starting or has ended.
    static std::optional<Isolate> ofHeap(Address heap, const ProcessImage::Memory& memory);

    Address address() const { return m_address; }
    Address heap() const { return m_heap; }
    /// False once its thread has ended.
    bool exists(const ProcessImage::Memory& memory) const;
    /// The contents of its buffers, those that are garbage too.
    Bytes bytesOfBuffers(const ProcessImage::Memory& memory) const;
    /// Of its old generation, which is all that a leak can fill.
    std::optional<Bytes> limit(const ProcessImage::Memory& memory) const;

    std::vector<Handle> handles(const ProcessImage::Memory& memory, CensusBudget& budget) const;
    /// Its tables of built-in objects, and what its thread is working on, among other words.
    std::vector<std::uint64_t> ownWords(const ProcessImage::Memory& memory) const;
    Stack stack(const ProcessImage& image, const ProcessImage::Memory& memory, CensusBudget& budget) const;

private:
    Address m_address = 0;
    Address m_heap = 0;
    Address m_handleSpace = 0;
    Address m_limitAt = 0;
    Address m_buffersAt = 0;
};

} // namespace tidemark::node
