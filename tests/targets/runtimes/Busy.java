import java.util.HashMap;
import java.util.Map;

/** Replaces entries of a map as fast as it can, and prints the seconds that took after a warm-up. */
public class Busy {
    static final Map<Integer, String[]> TABLE = new HashMap<>();

    static void work(int rounds) {
        for (int i = 0; i < rounds; i++) {
            TABLE.put(i % 50_000, ("item " + i + " of many").split(" "));
        }
    }

    public static void main(String[] arguments) throws InterruptedException {
        work(2_000_000);
        Thread.sleep(2000);
        long start = System.nanoTime();
        work(20_000_000);
        System.out.println((System.nanoTime() - start) / 1e9);
    }
}
