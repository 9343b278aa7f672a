#include "app/cli/picture_options.h"

#include "app/cli/window_program.h"
#include "model/core/error.h"
#include "model/core/text.h"
#include "model/store/run_file.h"
#include "model/system/output_file.h"

namespace tidemark {
namespace {

std::pair<int, int> parsePictureSize(const std::string& text) {
    const auto parts = split(text, 'x');
    const auto width = parseInteger(parts.front()).value_or(0);
    const auto height = parts.size() == 2 ? parseInteger(parts.back()).value_or(0) : 0;
    if (width < 320 || height < 240 || width > 16000 || height > 16000)
        throw Error(quote(text) + " is not a usable picture size",
                    "Write it like 1600x900, from 320x240 to 16000x16000.");
    return {width, height};
}

} // namespace

PictureRequest::PictureRequest(Options& options) {
    options.text("-o,--output", "OUT", m_output, "The picture: .png, .svg or .pdf");
    options.flag("--force", m_force, "Replace the file if it exists");
    options.value(
        "--size", "WxH", [this](const std::string& text) { json["size"] = parsePictureSize(text); },
        "Size in pixels (default: 1600x900)");
    const auto takeScale = [this](const std::string& text) {
        const auto scale = parseNumber(text.substr(0, text.find('x')));
        if (scale < 1 || scale > 4)
            throw Error(quote(text) + " is not a usable scale", "Give a number from 1 to 4.");
        json["scale"] = *scale;
    };
    options.value("--scale", "N", takeScale, "Pixels for each unit of the size, such as 2 for a sharp screen");
    passOn(options, "title", "TEXT", "Title, in place of the command");
    options.flag("--fit", m_fit, "Fit the y axis to the data instead of starting at zero");
    options.flag("--dark", m_dark, "Use the dark theme");
    reading.declareSensitivity(options);
    reading.declareImport(options);
}

void PictureRequest::passOn(Options& options, const char* key, const char* placeholder, const char* help) {
    options.value(
        std::string("--") + key, placeholder, [this, key](const std::string& text) { json[key] = validUtf8(text); },
        help);
}

void PictureRequest::requireFree(const Arguments& inputs) const {
    if (!wanted())
        throw Error("the picture needs a name", "Give one with -o, such as -o memory.png.");
    requirePictureName(m_output);
    for (const std::string& input : inputs)
        requireDifferentFiles(input, m_output);
    requireFreeForOutput(m_output, m_force ? Overwrite::Yes : Overwrite::No);
}

void PictureRequest::draw(Arguments inputs) {
    requireFree(inputs);
    const ImportOptions& import = reading.import;
    json.update({{"force", m_force},
                 {"dark", m_dark},
                 {"fit", m_fit},
                 {"sensitivity", reading.sensitivity},
                 {"sizeUnit", import.sizeUnit},
                 {"timeUnit", import.timeUnit},
                 {"dateOrder", import.dateOrder},
                 {"own", import.own},
                 {"per", validUtf8(import.per)},
                 {"noMasking", reading.noMasking},
                 {"columns", import.columns},
                 {"timeColumn", import.timeColumn}});
    if (import.every)
        json["every"] = toSeconds(*import.every);
    if (import.decimalComma)
        json["decimalComma"] = *import.decimalComma;
    if (import.memIncludesChildren)
        json["memIncludesChildren"] = *import.memIncludesChildren;
    inputs.insert(inputs.begin(), m_output);
    drawPicture(json.dump(), inputs);
}

} // namespace tidemark
