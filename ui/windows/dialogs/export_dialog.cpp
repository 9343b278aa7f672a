#include "ui/windows/dialogs/export_dialog.h"

#include "model/core/error.h"
#include "model/store/run_file.h"
#include "ui/state/qt_text.h"
#include "ui/state/theme.h"
#include "ui/windows/messages.h"

#include <QApplication>
#include <QClipboard>
#include <QDialogButtonBox>
#include <QFileDialog>
#include <QFormLayout>
#include <QPushButton>
#include <QSettings>

namespace tidemark {

ExportDialog::ExportDialog(QList<std::pair<QString, Picture>> pictures, const QString& suggestedName, QWidget* parent)
    : QDialog(parent), m_pictures(std::move(pictures)) {
    m_which->setObjectName("picture");
    m_which->setAccessibleName("Picture");
    for (const auto& [name, each] : std::as_const(m_pictures))
        m_which->addItem(name);
    connect(m_which, &QComboBox::activated, this, &ExportDialog::preview);
    setWindowTitle("Export picture");
    setAttribute(Qt::WA_DeleteOnClose);
    m_preview->setFixedSize(768, 432);
    m_preview->setAlignment(Qt::AlignCenter);
    m_preview->setAccessibleName("Preview");
    m_path->setObjectName("path");
    m_path->setAccessibleName("File");
    m_path->setText(QSettings().value("export/folder", QDir::homePath()).toString() + "/" + suggestedName + ".png");
    m_width->setRange(320, 8000);
    m_width->setAccessibleName("Width");
    m_width->setValue(PictureOptions().size.width());
    m_height->setRange(240, 8000);
    m_height->setAccessibleName("Height");
    m_height->setValue(PictureOptions().size.height());
    m_dark->setChecked(Theme::current().dark);

    auto* browse = new QPushButton("&Browse…");
    browse->setAutoDefault(false);
    auto* file = new QHBoxLayout;
    file->addWidget(m_path);
    file->addWidget(browse);
    auto* look = new QHBoxLayout;
    for (QWidget* part : std::initializer_list<QWidget*>{m_which, m_width, new QLabel("×"), m_height, m_double, m_dark})
        look->addWidget(part);
    look->addStretch();
    auto* buttons = new QDialogButtonBox;
    QPushButton* copy = buttons->addButton("&Copy to clipboard", QDialogButtonBox::ActionRole);
    buttons->addButton("Cancel", QDialogButtonBox::RejectRole);
    QPushButton* confirm = buttons->addButton("&Save", QDialogButtonBox::AcceptRole);
    confirm->setObjectName("save");
    confirm->setProperty("primary", true);
    auto* form = new QFormLayout(this);
    form->addRow(m_preview);
    form->addRow("File", file);
    form->addRow("Picture", look);
    form->addRow(buttons);
    confirm->setDefault(true); // Only once it is in the dialog.

    for (QSpinBox* side : {m_width, m_height}) {
        side->setKeyboardTracking(false);
        connect(side, &QSpinBox::valueChanged, this, &ExportDialog::preview);
    }
    connect(m_dark, &QCheckBox::toggled, this, &ExportDialog::preview);
    connect(browse, &QPushButton::clicked, this, [this] {
        const QString chosen =
            QFileDialog::getSaveFileName(this, windowTitle(), m_path->text(), "Pictures (*.png *.svg *.pdf)", nullptr,
                                         QFileDialog::DontConfirmOverwrite);
        if (!chosen.isEmpty())
            m_path->setText(QFileInfo(chosen).suffix().isEmpty() ? chosen + ".png" : chosen);
    });
    connect(copy, &QPushButton::clicked, this, [this] {
        QApplication::clipboard()->setImage(imageOf(picture(), options()));
        accept();
    });
    connect(buttons, &QDialogButtonBox::accepted, this, [this] { save(Overwrite::No); });
    connect(buttons, &QDialogButtonBox::rejected, this, &QDialog::reject);
    connect(&m_job, &LatestJob::failed, this, [this](const QString& message) { showProblem(this, message); });
    preview();
}

PictureOptions ExportDialog::options() const {
    return {{m_width->value(), m_height->value()}, m_double->isChecked() ? 2.0 : 1.0, m_dark->isChecked()};
}

void ExportDialog::preview() {
    PictureOptions small = options();
    const QSize fitted = small.size.scaled(m_preview->size() * devicePixelRatioF(), Qt::KeepAspectRatio);
    small.scale = std::min(2.0, 2.0 * fitted.width() / small.size.width());
    QPixmap shown =
        QPixmap::fromImage(imageOf(picture(), small).scaled(fitted, Qt::KeepAspectRatio, Qt::SmoothTransformation));
    shown.setDevicePixelRatio(devicePixelRatioF());
    m_preview->setPixmap(shown);
}

void ExportDialog::askToReplace(const QString& path) {
    QMessageBox* question = messageBox(this, QMessageBox::Question, path + " already exists.");
    connect(question->addButton("Replace", QMessageBox::DestructiveRole), &QPushButton::clicked, this,
            [this] { save(Overwrite::Yes); });
    question->addButton(QMessageBox::Cancel);
    question->open();
}

void ExportDialog::save(Overwrite overwrite) try {
    const QString path = m_path->text();
    m_job.request([this, path, overwrite, bytes = encodePicture(pathOf(path), picture(), options())](
                      const std::stop_token&) -> LatestJob::Delivery {
        if (overwrite == Overwrite::No && QFileInfo(path).isFile())
            return [this, path] { askToReplace(path); };
        writeOutput(pathOf(path), {bytes.data(), std::size_t(bytes.size())}, overwrite);
        return [this, path] {
            QSettings().setValue("export/folder", QFileInfo(path).absolutePath());
            Q_EMIT saved(path);
            accept();
        };
    });
} catch (const Error& error) {
    showProblem(this, asSentence(qs(error.what())));
}

} // namespace tidemark
