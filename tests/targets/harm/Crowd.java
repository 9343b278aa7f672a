import java.io.FileOutputStream;
import java.io.IOException;

/** Holds the given number of small objects, and beats for 4 s while it makes short-lived buffers of 1 MiB. */
public class Crowd {
    static final class Row {
        final Row next;

        Row(Row next) {
            this.next = next;
        }
    }

    static final Row[] TABLE = new Row[1000];
    static volatile byte[] scratch;

    public static void main(String[] arguments) throws IOException, InterruptedException {
        for (int row = 0; row < Integer.parseInt(arguments[0]); row++) {
            TABLE[row % TABLE.length] = new Row(TABLE[row % TABLE.length]);
        }
        System.gc();
        byte[] beat = (ProcessHandle.current().pid() + "\n").getBytes();
        try (FileOutputStream beats = new FileOutputStream(System.getenv("BEATS"))) {
            for (int turn = 0; turn < 400; turn++) {
                scratch = new byte[1 << 20];
                TABLE[0] = new Row(TABLE[0]);
                beats.write(beat);
                Thread.sleep(10);
            }
        }
        System.out.println("done");
    }
}
