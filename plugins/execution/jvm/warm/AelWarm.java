import java.io.*;
import java.lang.invoke.*;
import java.lang.reflect.*;
import java.util.*;
import java.util.jar.*;
import java.util.spi.ToolProvider;
import jdk.internal.vm.annotation.Hidden;
import sun.launcher.LauncherHelper;

/** Waits for the call, and then runs the program as the java command would have. */
public final class AelWarm {
    private static final int BY_CLASS = 1, BY_JAR = 2, MOST_CLASSES = 2000;
    private static final ClassLoader LOADER = ClassLoader.getSystemClassLoader();
    /** Has no buffer, so that what follows the call is left to the program. */
    private static final InputStream CALL = new FileInputStream(FileDescriptor.in);

    @Hidden
    public static void main(String[] given) throws Throwable {
        String kind = given[0], what = given[1];
        if (!Boolean.parseBoolean(given[2])) prepare(kind, what);
        List<String> args = awaitCall();
        String command = what;
        if (kind.equals("source")) {
            args.add(0, what);
            what = "com.sun.tools.javac.launcher." + (Runtime.version().feature() < 22 ? "Main" : "SourceLauncher");
            command = "jdk.compiler/".concat(what);
        }
        System.setProperty("sun.java.command", args.isEmpty() ? command : command.concat(" ").concat(String.join(" ", args)));
        // This obeys the jar's manifest, and exits with Java's own words if there is no main method.
        Class<?> program = LauncherHelper.checkAndLoadMain(true, kind.equals("jar") ? BY_JAR : BY_CLASS, what);
        try {
            Class.forName(program.getName(), true, program.getClassLoader());
        } catch (Throwable thrown) {
            throw withoutForName(thrown);
        }
        Method main = mainOf(program);
        main.setAccessible(true);
        // Unlike those of reflection, a handle's frames are in no stack trace.
        MethodHandle handle = MethodHandles.lookup().unreflect(main);
        if (!Modifier.isStatic(main.getModifiers())) {
            Constructor<?> constructor = program.getDeclaredConstructor();
            constructor.setAccessible(true);
            handle = handle.bindTo(MethodHandles.lookup().unreflectConstructor(constructor).invoke());
        }
        if (main.getParameterCount() == 0) handle.invokeExact();
        else handle.invokeExact(args.toArray(new String[0]));
    }

    private static List<String> awaitCall() throws IOException {
        String encoding = System.getProperty("sun.jnu.encoding");
        List<String> args = new ArrayList<>(Arrays.asList(new String(read(Integer.parseInt(new String(read(8), encoding), 16)), encoding).split("\0", -1)));
        args.remove(args.size() - 1);
        return args;
    }

    private static byte[] read(int size) throws IOException {
        byte[] data = new byte[size];
        if (CALL.readNBytes(data, 0, size) < size) Runtime.getRuntime().halt(0);
        return data;
    }

    /** Before Java 25, the launcher has made sure that the first choice exists. */
    private static Method mainOf(Class<?> program) throws NoSuchMethodException {
        for (Class<?>[] parameters : new Class<?>[][] {{String[].class}, {}}) {
            Method found = null;
            try {
                found = program.getMethod("main", parameters);
            } catch (NoSuchMethodException notPublic) {
                for (Class<?> owner = program; found == null && owner != null; owner = owner.getSuperclass()) {
                    for (Method each : owner.getDeclaredMethods()) {
                        if (each.getName().equals("main") && Arrays.equals(each.getParameterTypes(), parameters)) found = each;
                    }
                }
            }
            if (found != null && found.getReturnType() == void.class && !Modifier.isPrivate(found.getModifiers())) return found;
        }
        throw new NoSuchMethodException("main");
    }

    private static Throwable withoutForName(Throwable thrown) {
        Set<Throwable> seen = Collections.newSetFromMap(new IdentityHashMap<>());
        for (Throwable each = thrown; each != null && seen.add(each); each = each.getCause()) {
            StackTraceElement[] frames = each.getStackTrace();
            int kept = frames.length;
            while (kept > 0 && frames[kept - 1].getClassName().equals("java.lang.Class")) kept--;
            each.setStackTrace(Arrays.copyOf(frames, kept));
        }
        return thrown;
    }

    /** Does what the program would spend its first moments on. None of its code runs. */
    private static void prepare(String kind, String what) {
        try {
            // The first lambda, joined text and method handle each take many milliseconds.
            java.util.function.Supplier<String> text = () -> kind + what.length();
            if (CALL.available() > 0) return;
            Method rehearsed = AelWarm.class.getDeclaredMethod("rehearse", String[].class);
            MethodHandles.lookup().unreflect(rehearsed).invokeExact(new String[] {text.get()});
            switch (kind) {
                case "source" -> check(what);
                case "class" -> load(what);
                default -> {
                    try (JarFile jar = new JarFile(what)) {
                        Attributes manifest = jar.getManifest().getMainAttributes();
                        // An agent may want to change classes as they load.
                        if (manifest.getValue("Launcher-Agent-Class") == null) load(manifest.getValue("Main-Class").trim());
                    }
                }
            }
        } catch (Throwable ignored) {
            // The call meets the same fault, and reports it.
        }
    }

    private static void rehearse(String[] args) {}

    /** Gets the compiler going. No class is written: /proc is there to refuse any. */
    private static void check(String source) {
        PrintWriter nowhere = new PrintWriter(Writer.nullWriter());
        ToolProvider.findFirst("javac").get().run(nowhere, nowhere, "-proc:none", "-d", "/proc", source);
    }

    /** Loads and verifies the classes that the main one leads to, nearest first, until the call comes. */
    private static void load(String main) throws IOException {
        Deque<String> next = new ArrayDeque<>(List.of(main.replace('.', '/')));
        Set<String> seen = new HashSet<>(next);
        for (int count = 0; count < MOST_CLASSES && !next.isEmpty() && CALL.available() == 0; count++) {
            String name = next.remove();
            try {
                Class<?> loaded = Class.forName(name.replace('/', '.'), false, LOADER);
                loaded.getDeclaredConstructors(); // This links it, and runs no initializer.
                if (loaded.getModule().isNamed()) continue;
                try (InputStream file = LOADER.getResourceAsStream(name + ".class")) {
                    for (String named : classesIn(new DataInputStream(new ByteArrayInputStream(file.readAllBytes())))) {
                        if (seen.add(named)) next.add(named);
                    }
                }
            } catch (ClassNotFoundException | LinkageError | SecurityException ignored) {
                // The program may never need it.
            }
        }
    }

    /** Reads a class file's pool of constants. */
    private static List<String> classesIn(DataInputStream file) throws IOException {
        file.skipBytes(8);
        String[] texts = new String[file.readUnsignedShort()];
        List<Integer> classes = new ArrayList<>();
        for (int index = 1; index < texts.length; index++) {
            switch (file.readByte()) {
                case 1 -> texts[index] = file.readUTF();
                case 7 -> classes.add(file.readUnsignedShort());
                case 8, 16, 19, 20 -> file.skipBytes(2);
                case 15 -> file.skipBytes(3);
                case 5, 6 -> {
                    file.skipBytes(8);
                    index++;
                }
                default -> file.skipBytes(4);
            }
        }
        return classes.stream().map(index -> texts[index]).filter(name -> name.charAt(0) != '[').toList();
    }
}
