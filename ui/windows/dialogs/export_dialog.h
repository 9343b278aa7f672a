// Exports a picture, with a preview.
#pragma once

#include "model/system/output_file.h"
#include "ui/plot/picture.h"
#include "ui/state/latest_job.h"

#include <QCheckBox>
#include <QComboBox>
#include <QDialog>
#include <QLabel>
#include <QLineEdit>
#include <QSpinBox>

namespace tidemark {

class ExportDialog : public QDialog {
    Q_OBJECT

public:
    /// `suggestedName` has no folder and no ending.
    ExportDialog(QList<std::pair<QString, Picture>> pictures, const QString& suggestedName, QWidget* parent);

Q_SIGNALS:
    void saved(const QString& path);

private:
    PictureOptions options() const;
    void preview();
    void askToReplace(const QString& path);
    void save(Overwrite overwrite);

    const Picture& picture() const { return m_pictures[m_which->currentIndex()].second; }

    QList<std::pair<QString, Picture>> m_pictures;
    QComboBox* m_which = new QComboBox;
    QLabel* m_preview = new QLabel;
    QLineEdit* m_path = new QLineEdit;
    QSpinBox* m_width = new QSpinBox;
    QSpinBox* m_height = new QSpinBox;
    QCheckBox* m_double = new QCheckBox("&2× pixels");
    QCheckBox* m_dark = new QCheckBox("&Dark");
    LatestJob m_job;
};

} // namespace tidemark
