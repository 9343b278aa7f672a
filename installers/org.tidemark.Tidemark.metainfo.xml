<?xml version="1.0" encoding="UTF-8"?>
<component type="desktop-application">
  <id>org.tidemark.Tidemark</id>
  <name>Tidemark</name>
  <summary>See whether a program's memory is growing, and who holds it</summary>
  <metadata_license>CC0-1.0</metadata_license>
  <project_license>GPL-3.0-or-later</project_license>
  <description>
    <p>
      Tidemark launches or attaches to a program and records its whole process tree. One screen says whether memory
      is growing, how fast, since when and who holds it, and a comparison of two runs says whether a fix worked.
    </p>
  </description>
  <launchable type="desktop-id">org.tidemark.Tidemark.desktop</launchable>
  <provides>
    <binary>tidemark-gui</binary>
    <mediatype>application/x-tidemark</mediatype>
  </provides>
  <content_rating type="oars-1.1"/>
</component>
