#include "ui/panels/policy_panel.h"

#include "model/core/error.h"
#include "model/formats/export/policy_report.h"
#include "ui/state/qt_text.h"

#include <QBoxLayout>

namespace tidemark {

PolicyPanel::PolicyPanel(RunSession& session) : m_session(session) {
    setAttribute(Qt::WA_StyledBackground);
    setProperty("surface", true);
    auto* row = new QHBoxLayout;
    const auto addField = [&](const QString& label, QWidget* field, const QString& name) {
        field->setObjectName(name);
        field->setAccessibleName(name);
        row->addWidget(plainLabel(label));
        row->addWidget(field);
    };
    addField("Restart on growth of", m_growth, "Growth");
    addField("over", m_readings, "Baseline");
    addField("or above", m_size, "Size");
    addField("from the age of", m_age, "Age");
    row->addStretch();
    for (const auto& [field, example] : {std::pair(m_growth, "100MiB"), {m_size, "512MiB"}, {m_age, "1h"}}) {
        field->setPlaceholderText(example);
        field->setFixedWidth(90);
        connect(field, &QLineEdit::editingFinished, this, &PolicyPanel::takeFields);
    }
    m_readings->setRange(0, 100'000);
    m_readings->setSpecialValueText("the level after warm-up");
    m_readings->setSuffix(" first readings");
    connect(m_readings, &QSpinBox::valueChanged, this, &PolicyPanel::takeFields);
    m_summary->setObjectName("policy");
    m_summary->setWordWrap(true);
    m_table->setSortingEnabled(false);
    m_table->setEmptyText("Type a rule to see when it would have fired. Nothing is restarted from here.");

    auto* column = new QVBoxLayout(this);
    column->setContentsMargins(10, 6, 10, 0);
    column->addLayout(row);
    column->addWidget(m_summary);
    column->addWidget(m_table, 1);
    connect(&session, &RunSession::updated, this, &PolicyPanel::refresh);
    connect(&m_job, &LatestJob::failed, this, [this](const QString& message) { say(message, true); });
}

void PolicyPanel::say(const QString& text, bool alarming) {
    m_summary->setText(text);
    setTone(*m_summary, alarming ? "alarm" : "");
}

void PolicyPanel::takeFields() try {
    const auto size = [](const QLineEdit* field) {
        return field->text().trimmed().isEmpty() ? std::nullopt
                                                 : std::optional(parseSize(field->text().trimmed().toStdString()));
    };
    const Policy policy{size(m_growth), m_readings->value(), size(m_size),
                        m_age->text().trimmed().isEmpty() ? Time{} : parseTime(m_age->text().trimmed().toStdString())};
    m_session.view().editOptions([&](SceneOptions& options) { options.policy = policy; });
    refresh();
} catch (const Error& error) {
    say(asSentence(qs(error.what())), true);
}

void PolicyPanel::refresh() {
    m_job.request([this, snapshot = m_session.snapshot()](const std::stop_token&) {
        const Policy& policy = snapshot.options.policy;
        const WhatIf result = policy ? whatIf(*snapshot.run, snapshot.report->lanes, policy) : WhatIf();
        const std::vector<TextRow> table = policyRows(*snapshot.run, policy, result);
        std::vector<TreeRow> rows;
        for (const TextRow& texts : std::span(table).subspan(1)) {
            TreeRow& row = rows.emplace_back(TreeRow{.key = QString::number(rows.size())});
            for (const std::string& text : texts)
                row.cells.push_back({qs(text)});
        }
        return [this, result, rows] {
            say(qs(result.summary + (result.warnings.empty() ? "" : " " + result.warnings.front())),
                !result.warnings.empty());
            m_table->setRows(rows);
        };
    });
}

} // namespace tidemark
