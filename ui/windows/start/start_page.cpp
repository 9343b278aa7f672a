#include "ui/windows/start/start_page.h"

#include "ui/panels/labels.h"
#include "ui/windows/messages.h"
#include "ui/windows/start/cards.h"

namespace tidemark {

StartPage::StartPage() : m_aside(makeAside()) {
    auto* upper = new QWidget;
    m_columns = new QBoxLayout(QBoxLayout::LeftToRight, upper);
    m_columns->setContentsMargins({});
    m_columns->setSpacing(0);
    m_columns->addWidget(m_attach, 1);
    m_columns->addWidget(m_aside);
    auto* examples = new ExampleCards;
    auto* page = new QWidget;
    page->setProperty("surface", true);
    auto* column = new QVBoxLayout(page);
    column->setContentsMargins({});
    column->setSpacing(0);
    column->addWidget(upper, 1);
    column->addWidget(makeRule(Qt::Horizontal));
    column->addWidget(examples);
    setWidget(page);
    setWidgetResizable(true);
    setFrameShape(QFrame::NoFrame);
    setFocusPolicy(Qt::NoFocus);

    connect(m_attach, &AttachForm::requested, this, &StartPage::request);
    connect(m_launch, &LaunchForm::requested, this, &StartPage::request);
    connect(m_attach, &AttachForm::hostChanged, this, [this] { m_launch->setRemote(!m_attach->host().isEmpty()); });
    connect(examples, &ExampleCards::unfolded, upper, &QWidget::setHidden);
    connect(examples, &ExampleCards::chosen, this, [this](const Example& example) {
        const auto paths = std::make_shared<QStringList>();
        m_errands.run([paths, example] { *paths = unpack(example); }, [this, paths] { Q_EMIT openRequested(*paths); });
    });
    connect(&m_errands, &Errands::failed, this, [this](const QString& problem) { showProblem(this, problem); });
}

QWidget* StartPage::makeAside() {
    m_launch = new LaunchForm;
    auto* file = new Card("A run, or another tool's file", ".tidemark, .csv, .log, .dat and more", "file");
    auto* prometheus = new Card("Prometheus", "Memory history from a query", "pulse");
    connect(file, &Card::clicked, this, &StartPage::fileWanted);
    connect(prometheus, &Card::clicked, this, &StartPage::prometheusWanted);
    QLabel* drop = plainLabel("or drop a file here", "muted");
    drop->setObjectName("dropHere");
    drop->setAlignment(Qt::AlignCenter);

    auto* aside = new QWidget;
    aside->setObjectName("startAside");
    aside->setProperty("aside", true);
    auto* column = new QVBoxLayout(aside);
    column->setContentsMargins(20, 22, 20, 16);
    column->setSpacing(8);
    column->addWidget(m_launch);
    column->addWidget(makeRule(Qt::Horizontal));
    column->addSpacing(6);
    for (QWidget* part : std::initializer_list<QWidget*>{headingLabel("Open"), file, prometheus})
        column->addWidget(part);
    column->addWidget(drop, 1);
    return aside;
}

void StartPage::resizeEvent(QResizeEvent* event) {
    const int line = fontMetrics().height();
    const bool beside = width() >= 54 * line;
    m_columns->setDirection(beside ? QBoxLayout::LeftToRight : QBoxLayout::TopToBottom);
    m_aside->setMinimumWidth(beside ? std::clamp(width() * 28 / 100, 20 * line, 26 * line) : 0);
    m_aside->setMaximumWidth(beside ? m_aside->minimumWidth() : QWIDGETSIZE_MAX);
    QScrollArea::resizeEvent(event);
}

void StartPage::request(RecordRequest wanted) {
    wanted.host = m_attach->host().toStdString();
    if (!wanted.host.empty()) { // The folder and the environment are the other machine's.
        std::vector<std::string> prefix{"env"};
        for (const auto& [name, value] : std::exchange(wanted.environment, {}))
            prefix.push_back(std::string(name).append("=").append(value));
        wanted.command.insert(wanted.command.begin(), prefix.begin() + (prefix.size() == 1), prefix.end());
        wanted.folder.clear();
    }
    Q_EMIT recordRequested(wanted);
}

} // namespace tidemark
