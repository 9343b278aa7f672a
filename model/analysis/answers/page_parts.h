// The sections that several kinds of page have, and the pages themselves.
#pragma once

#include "model/analysis/answers/page.h"

namespace tidemark {

std::vector<Group> groupsFor(const Inquiry& inquiry, Dimension dimension, ProcessId process);
Page::Row linkTo(const Run& run, const Finding& finding);

/// The largest of them with bars, and the rest as one. With `changes` they go by those, and else by their sizes.
std::vector<Page::Row> barsOf(Dimension dimension, std::vector<GroupFigures> groups, bool changes);

/// The size of each stack in the answer, times `sign`, where that is above 0.
Explanation stacksIn(const Inquiry& inquiry, const HeapQuestion& question, int sign = 1);
/// Its lines if there are several, its first stack and its source. The functions are as they were at `time`.
void addStacks(Page& page, const Run& run, const Explanation& stacks, Time time, bool freed = false);

/// What gained the most in a range, or held the most at a moment, with the stacks of that.
void addHolders(Page& page, const Inquiry& inquiry, ProcessId process, TimeRange range, const std::string& title);

/// "Log at 3:12". Empty if there are no `lines`.
Page::Section logSection(const Run& run, Time moment, std::span<const LogLine> lines);
constexpr std::size_t kLogLinesOfAPage = 6;

/// "98% full", "36,500 entries", or nothing.
std::string fillWords(const Fill& fill);

Page pageOnPeak(const Inquiry& inquiry, const state::Peaked& peaked);
Page pageOnSpan(const Inquiry& inquiry, const std::string& name);
Page pageOn(const Inquiry& inquiry, const about::Overview& subject);
Page pageOn(const Inquiry& inquiry, const about::Group& subject);
Page pageOn(const Inquiry& inquiry, const about::Event& subject);
Page pageOn(const Inquiry& inquiry, const about::Range& subject);
Page pageOn(const Inquiry& inquiry, const about::Worker& subject);
Page pageOn(const Inquiry& inquiry, const about::Workers& subject);
Page pageOn(const Inquiry& inquiry, const about::Function& subject);
Page pageOn(const Inquiry& inquiry, const about::Frame& subject);
Page pageOn(const Inquiry& inquiry, const about::Search& subject);

} // namespace tidemark
