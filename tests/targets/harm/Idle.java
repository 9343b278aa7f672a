import java.io.IOException;

/** Says "ready", and waits for its input to end. */
public class Idle {
    public static void main(String[] arguments) throws IOException {
        System.out.println("ready");
        System.in.read();
    }
}
