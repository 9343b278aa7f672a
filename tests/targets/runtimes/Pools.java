import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;

/** Starts 400 threads in 12 s, and ends none. */
public class Pools {
    static int depth(int levels) {
        return levels == 0 ? 0 : 1 + depth(levels - 1);
    }

    public static void main(String[] arguments) throws Exception {
        for (int request = 0; request < 400; request++) {
            ExecutorService pool = Executors.newFixedThreadPool(1);
            pool.submit(() -> depth(2000)).get(); // KEPT
            Thread.sleep(30);
        }
        System.exit(0);
    }
}
