/** Loads a plugin as JCuda loads its own, calls cuBLAS through it, and starts a process. */
public class Caller {
    static native int getVersion();

    public static void main(String[] arguments) throws Exception {
        System.load(arguments[0]);
        Thread thread = new Thread(() -> System.out.println(getVersion()));
        thread.start();
        thread.join();
        System.out.println(getVersion());
        System.exit(new ProcessBuilder("sh", "-c", "true").start().waitFor());
    }
}
