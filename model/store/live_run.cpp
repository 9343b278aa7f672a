#include "model/store/live_run.h"

namespace tidemark {

LiveRun::Look LiveRun::look(const SeriesChoice& choice) {
    const bool renumbered = m_reader && m_reader->isOutgrown();
    if (!m_reader || renumbered) {
        m_reader = std::make_unique<RunReader>(m_path, RunReader::Detail::Full, m_masking);
        m_copies.clear();
    }
    m_reader->refresh(choice);
    // The release that ends a loan pairs with this acquire.
    const auto free =
        std::ranges::find_if(m_copies, [](const auto& copy) { return !copy->lent.load(std::memory_order_acquire); });
    const std::shared_ptr<Copy> copy = free != m_copies.end() ? *free : m_copies.emplace_back(std::make_shared<Copy>());
    m_reader->bringUpToDate(copy->run, copy->progress);
    copy->lent = true;
    return {{&copy->run, [copy](const Run*) { copy->lent.store(false, std::memory_order_release); }}, renumbered};
}

} // namespace tidemark
