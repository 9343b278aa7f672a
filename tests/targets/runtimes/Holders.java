import java.lang.ref.Cleaner;
import java.lang.ref.SoftReference;
import java.lang.ref.WeakReference;
import java.nio.ByteBuffer;
import java.util.*;
import java.util.concurrent.*;
import java.util.concurrent.locks.LockSupport;

/**
 * Keeps a known number of Items in each kind of holder, and prints "ready". With "churn" it then makes garbage as fast as
 * it can. It ends with its input.
 */
public class Holders {
    static final class Item {
        final byte[] payload = new byte[1000];
    }

    static final class Server {
        static final Server INSTANCE = new Server();
        final Queue<Item> pending = new LinkedBlockingQueue<>(5000);
    }

    static final class Bean {
        final List<Item> seen = new ArrayList<>();
    }

    static final class Inbox {
        final List<Item> letters = new ArrayList<>();
    }

    static final class Plugin extends ClassLoader {
        final List<Item> loaded = filled(new ArrayList<>(), 700);
    }

    static final Map<String, Item> SESSIONS = new ConcurrentHashMap<>();
    static final Map<String, Object> BEANS = new HashMap<>();
    static final ThreadLocal<List<Item>> CONTEXT = ThreadLocal.withInitial(ArrayList::new);
    static final List<ByteBuffer> BUFFERS = new ArrayList<>();
    static final List<WeakReference<Item>> WATCHED = new ArrayList<>();
    static final Map<Object, Item> NOTES = new WeakHashMap<>();
    static final Item[] RECENT = new Item[100];
    static final Cleaner CLEANER = Cleaner.create();
    static Cleaner.Cleanable ownCleanable;
    static SoftReference<List<Item>> spare;
    static ClassLoader plugin;
    static volatile Object sink;

    static <Items extends Collection<Item>> Items filled(Items items, int count) {
        for (int i = 0; i < count; i++) {
            items.add(new Item());
        }
        return items;
    }

    static void work(CountDownLatch started) {
        Inbox inbox = new Inbox();
        filled(inbox.letters, 600);
        List<Item> done = filled(new ArrayList<>(), 400);
        filled(CONTEXT.get(), 500);
        started.countDown();
        while (sink != inbox && sink != done) {
            LockSupport.park();
        }
    }

    static Cleaner.Cleanable cleanableWith(int items) {
        return CLEANER.register(CLEANER, filled(new ArrayList<>(), items)::clear);
    }

    static ByteBuffer freedByHand(ByteBuffer buffer) throws ReflectiveOperationException {
        Class<?> unsafe = Class.forName("sun.misc.Unsafe");
        java.lang.reflect.Field instance = unsafe.getDeclaredField("theUnsafe");
        instance.setAccessible(true);
        unsafe.getMethod("invokeCleaner", ByteBuffer.class).invoke(instance.get(null), buffer);
        return buffer;
    }

    static void fill() throws ReflectiveOperationException {
        for (int i = 0; i < 20_000; i++) {
            Item item = new Item();
            SESSIONS.put("s" + i, item);
            WATCHED.add(new WeakReference<>(item));
        }
        filled(Server.INSTANCE.pending, 3000);
        Bean bean = new Bean();
        filled(bean.seen, 900);
        BEANS.put("bean", bean);
        for (int i = 0; i < 16; i++) {
            ByteBuffer buffer = ByteBuffer.allocateDirect(256 << 10);
            BUFFERS.add(buffer);
            BUFFERS.add(buffer.slice());
        }
        BUFFERS.add(freedByHand(ByteBuffer.allocateDirect(1 << 20)));
        cleanableWith(150);
        ownCleanable = cleanableWith(50);
        spare = new SoftReference<>(filled(new ArrayList<>(), 300));
        plugin = new Plugin();
        for (int i = 0; i < 200; i++) {
            NOTES.put(SESSIONS.get("s" + i), new Item());
        }
    }

    /** The old array keeps getting young items, and the queue keeps turning over. */
    static void churn() {
        for (int i = 0; ; i = (i + 1) % RECENT.length) {
            for (int piece = 0; piece < 100; piece++) {
                sink = new byte[1000];
            }
            RECENT[i] = new Item();
            if (i == 0) {
                Server.INSTANCE.pending.add(Server.INSTANCE.pending.remove());
            }
        }
    }

    static void start(Runnable task, String name) {
        Thread thread = new Thread(task, name);
        thread.setDaemon(true);
        thread.start();
    }

    public static void main(String[] arguments) throws Exception {
        fill();
        CountDownLatch started = new CountDownLatch(2);
        start(() -> work(started), "worker-1");
        start(() -> work(started), "worker-2");
        started.await();
        System.gc();
        if (arguments.length > 0) {
            start(Holders::churn, "churn");
        }
        System.out.println("ready");
        while (System.in.read() >= 0) {
            continue;
        }
    }
}
