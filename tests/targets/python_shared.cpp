// Python as distributions with a shared libpython build it.
extern "C" int Py_BytesMain(int argc, char** argv);

int main(int argc, char** argv) {
    return Py_BytesMain(argc, argv);
}
