/** Makes the same native call five times, and handles each failure differently. */
public class ErrorHandling {
    static native int scale();

    static native void crash();

    public static void main(String[] arguments) throws InterruptedException {
        System.load(arguments[0]);
        if (scale() != 0) {
            throw new IllegalStateException("cannot scale");
        }
        scale();
        if (scale() != 0) {
            crash();
        }
        if (scale() != 0) {
            System.out.println("warning: not scaled");
        }
        if (scale() != 0) {
            Thread.sleep(Long.MAX_VALUE);
        }
        System.out.println("done at " + new java.util.Date() + " by " + new Object());
    }
}
