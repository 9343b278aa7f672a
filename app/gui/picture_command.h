// The drawing half of `tidemark plot`, which has checked the options already.
#pragma once

#include <string>
#include <vector>

namespace tidemark {

/// `request` is a JSON object with the options' names as keys. It is private to the two programs.
void drawPicture(const std::string& request, const std::string& output, const std::vector<std::string>& inputs);

} // namespace tidemark
