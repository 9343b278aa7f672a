// The page's frame, and its look.
#include "model/core/text.h"
#include "model/core/version.h"
#include "model/formats/export/html/html_parts.h"

#include <fmt/format.h>

namespace tidemark::html {
namespace {

constexpr const char* kStyle = R"(
:root { color-scheme: light dark; --paper: #fff; --panel: #f5f6f8; --rule: #e2e5ea; --text: #1c2330; --muted: #667085;
  --accent: #0b62c4; --alarm: #c4372b; --warning: #b26a00; --good: #15803d; --restart: #7a3db8; --other: #c6ccd6;
  --rest: #e9ebef; --c0: #e8843c; --c1: #5ca8df; --c2: #58b592; --c3: #cc79a7; --c4: #d9b93c; --c5: #9a7fd6; }
@media (prefers-color-scheme: dark) { :root { --paper: #14181f; --panel: #1b2029; --rule: #2c333f; --text: #e4e8ef;
  --muted: #98a2b3; --accent: #62a8f5; --alarm: #ff8077; --warning: #f0b050; --good: #4fca8b; --restart: #bd97ee;
  --other: #566073; --rest: #2a313c; } }
* { box-sizing: border-box; }
body { max-width: 1120px; margin: 0 auto; padding: 28px 24px; background: var(--paper); color: var(--text);
  font: 14px/1.45 Inter, system-ui, sans-serif; font-variant: tabular-nums no-contextual; overflow-wrap: anywhere; }
h1 { margin: 0; font-size: 20px; } h2 { margin: 32px 0 10px; font-size: 16px; }
h3 { margin: 0; font-size: 15px; } h4 { margin: 16px 0 4px; font-size: 13px; } p { margin: 4px 0; }
.muted, footer, th { color: var(--muted); font-weight: normal; } footer { margin-top: 32px; }
.code, .own, .foreign, .source { font-family: "JetBrains Mono", ui-monospace, monospace; font-size: 12.5px; }
h3.code { font-size: 15px; } .own { font-weight: bold; } .foreign { color: var(--muted); }
.figures { display: flex; flex-wrap: wrap; gap: 8px 28px; align-items: center; margin: 14px 0; }
.figures small { display: block; color: var(--muted); } .figures b { font-size: 19px; }
.badge { padding: 8px 16px; border-radius: 8px; font-size: 17px; font-weight: bold; }
.badge, .pill, .hot { background: color-mix(in srgb, currentcolor 13%, var(--paper)); }
.alarm { color: var(--alarm); } .warning { color: var(--warning); } .good { color: var(--good); }
.accent { color: var(--accent); } .restart { color: var(--restart); } .verdict { font-size: 15px; }
.sides { display: grid; grid-template-columns: 1fr 1fr; gap: 24px; }
.chart { position: relative; height: 300px; margin: 40px 14px 30px 68px; font-size: 12px; }
.chart svg { position: absolute; width: 100%; height: 100%; } .chart path { vector-effect: non-scaling-stroke; }
.chart > * { position: absolute; white-space: nowrap; }
.level { left: 0; right: 0; border-top: 1px solid var(--rule); color: var(--muted); }
.level span { position: absolute; right: calc(100% + 8px); top: -9px; }
.tick { top: calc(100% + 6px); transform: translateX(-50%); color: var(--muted); }
.event { top: -12px; bottom: 0; border-left: 1px dashed; } .jump { transform: translate(-50%, -120%); }
.pill { position: absolute; top: -18px; transform: translateX(-50%); padding: 1px 9px; border-radius: 10px; }
.column { top: 0; bottom: 0; } .column:hover { border-left: 1px solid var(--muted); z-index: 1; }
.readout { display: none; position: absolute; top: 8px; left: 14px; padding: 8px 10px; border-radius: 6px;
  background: #1c2330; color: #fff; pointer-events: none; } .late .readout { left: auto; right: 14px; }
.column:hover .readout { display: block; } .readout div { display: flex; gap: 18px; justify-content: space-between; }
.legend { display: flex; flex-wrap: wrap; gap: 2px 18px; margin-left: 68px; font-size: 12.5px; }
i { display: inline-block; width: 9px; height: 9px; margin-right: 6px; border-radius: 2px; }
article { margin: 12px 0; padding: 16px 18px; border: 1px solid var(--rule); border-radius: 10px; }
.sections { columns: 420px; column-gap: 36px; } .sections section { break-inside: avoid; display: flow-root; }
table { width: 100%; border-collapse: collapse; } td, th { padding: 2px 6px; text-align: left; vertical-align: baseline; }
.list td, .list th { padding: 5px 8px; border-bottom: 1px solid var(--rule); overflow-wrap: break-word; }
.r { text-align: right; white-space: nowrap; }
.bar { display: inline-block; width: 90px; height: 7px; border-radius: 4px; background: var(--rest); }
.bar div { height: 100%; border-radius: 4px; background: var(--c0); }
.source { background: var(--panel); border-radius: 6px; } .source td { padding: 0 6px; white-space: pre-wrap; }
.source .r { width: 1%; white-space: nowrap; } .hot td:last-child { color: var(--text); }
.flames { font-size: 12px; } .flames div { display: flex; flex-wrap: wrap; align-content: start; min-width: 0; }
.flames span { flex: 0 0 100%; height: 21px; overflow: hidden; white-space: nowrap; text-overflow: ellipsis;
  text-indent: 4px; border: solid var(--paper); border-width: 0 1px 1px 0; background: var(--rest); }
.flames .warm { background: color-mix(in srgb, var(--c0) 55%, var(--paper)); }
.flames .cool { background: color-mix(in srgb, var(--c1) 55%, var(--paper)); } .flames span:hover { filter: brightness(.92); }
)";

} // namespace

std::string escaped(std::string_view text) {
    std::string html;
    for (const char c : printable(text))
        html += std::string_view("&<>\"'").find(c) == std::string_view::npos ? std::string(1, c)
                                                                             : fmt::format("&#{};", int(c));
    return html;
}

std::string document(std::string_view title, std::string_view body) {
    return fmt::format(R"(<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{}</title>
<style>{}</style>
</head>
<body>
{}
<footer>Written by Tidemark {}</footer>
</body>
</html>
)",
                       escaped(title), kStyle, body, version());
}

} // namespace tidemark::html
