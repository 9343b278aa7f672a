# What is installed besides the programs, and the two Debian packages.
set(share ${CMAKE_INSTALL_DATADIR})
set(id org.tidemark.Tidemark)

# The man page and the completions are made from the commands' own help, so they cannot fall behind.
find_program(PYTHON python3 HINTS /usr/bin REQUIRED)
add_custom_command(OUTPUT tidemark.1.gz tidemark.bash _tidemark changelog.gz
    COMMAND ${PYTHON} ${CMAKE_CURRENT_SOURCE_DIR}/describe_commands.py $<TARGET_FILE:tidemark>
    DEPENDS tidemark describe_commands.py)
add_custom_target(manual ALL DEPENDS tidemark.1.gz)
add_dependencies(programs manual)

set(made ${CMAKE_CURRENT_BINARY_DIR})
install(FILES ${made}/tidemark.1.gz DESTINATION ${CMAKE_INSTALL_MANDIR}/man1 COMPONENT recorder)
install(FILES ${made}/tidemark.bash DESTINATION ${share}/bash-completion/completions RENAME tidemark COMPONENT recorder)
install(FILES ${made}/_tidemark DESTINATION ${share}/zsh/vendor-completions COMPONENT recorder)
install(DIRECTORY ../resources/helpers DESTINATION ${share}/tidemark COMPONENT recorder PATTERN __pycache__ EXCLUDE)
install(FILES tidemark@.service DESTINATION lib/systemd/system COMPONENT recorder)
install(FILES tidemark.tmpfiles DESTINATION lib/tmpfiles.d RENAME tidemark.conf COMPONENT recorder)
install(FILES tidemark-alerts.yml DESTINATION ${share}/tidemark COMPONENT recorder)
install(FILES copyright ${made}/changelog.gz DESTINATION ${share}/doc/tidemark-recorder COMPONENT recorder)

install(FILES ${made}/tidemark.1.gz DESTINATION ${CMAKE_INSTALL_MANDIR}/man1 RENAME tidemark-gui.1.gz COMPONENT desktop)
install(FILES ${id}.desktop DESTINATION ${share}/applications COMPONENT desktop)
install(FILES ${id}.metainfo.xml DESTINATION ${share}/metainfo COMPONENT desktop)
install(FILES ${id}.xml DESTINATION ${share}/mime/packages COMPONENT desktop)
install(FILES ../resources/icons/tidemark.svg DESTINATION ${share}/icons/hicolor/scalable/apps RENAME ${id}.svg COMPONENT desktop)
install(FILES copyright ${made}/changelog.gz ../README.md ../CHANGELOG.md DESTINATION ${share}/doc/tidemark COMPONENT desktop)
install(DIRECTORY ../docs DESTINATION ${share}/doc/tidemark COMPONENT desktop)

set(CPACK_GENERATOR DEB)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_CONTACT "The Tidemark project <tidemark@packages.invalid>")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "memory timeline recorder and viewer")
set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS
    OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)
set(CPACK_DEB_COMPONENT_INSTALL ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_RECORDER_PACKAGE_NAME tidemark-recorder)
set(CPACK_DEBIAN_RECORDER_PACKAGE_SUGGESTS openssh-client)
set(CPACK_DEBIAN_RECORDER_DESCRIPTION
    "Records the memory of a process tree, with allocation stacks, and says whether\nit is growing and who holds it. This is the command line, which needs no Qt.")
set(CPACK_DEBIAN_DESKTOP_PACKAGE_NAME tidemark)
# Qt's plugins and fonts are loaded at run time, where no tool can see the need.
set(CPACK_DEBIAN_DESKTOP_PACKAGE_DEPENDS
    "tidemark-recorder (= ${PROJECT_VERSION}), qt6-qpa-plugins, qt6-wayland, fonts-dejavu-core, fonts-inter, fonts-jetbrains-mono")
if(Qt6_VERSION VERSION_GREATER_EQUAL 6.7) # Before that, Debian ships them with the SVG library.
    string(APPEND CPACK_DEBIAN_DESKTOP_PACKAGE_DEPENDS ", qt6-svg-plugins")
endif()
set(CPACK_DEBIAN_DESKTOP_PACKAGE_SUGGESTS pkexec)
set(CPACK_DEBIAN_DESKTOP_DESCRIPTION
    "Shows on one screen whether a program's memory is growing, how fast, since\nwhen and who holds it, and compares two runs. This is the window.")
include(CPack)
