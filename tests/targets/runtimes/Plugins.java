import java.net.URL;
import java.net.URLClassLoader;
import java.util.ArrayList;
import java.util.List;

/** Loads one class 60 times, and keeps an instance of the first 50. It prints "ready", and ends with its input. */
public class Plugins {
    public static class Plugin {
        static final byte[] TABLE = new byte[100_000];
    }

    static final List<Object> STARTED = new ArrayList<>();

    static void load(boolean keep) throws Exception {
        URL[] path = {Plugins.class.getProtectionDomain().getCodeSource().getLocation()};
        Object plugin = new URLClassLoader(path, null).loadClass("Plugins$Plugin").getConstructor().newInstance();
        if (keep) {
            STARTED.add(plugin);
        }
    }

    public static void main(String[] arguments) throws Exception {
        for (int i = 0; i < 60; i++) {
            load(i < 50);
        }
        System.out.println("ready");
        System.in.read();
    }
}
