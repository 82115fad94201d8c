import javax.tools.JavaCompiler;
import javax.tools.ToolProvider;

/** Compiles the functions of one .ael file with the compiler of the runtime that will run them. */
final class AelBuild {
    public static void main(String[] args) {
        JavaCompiler compiler = ToolProvider.getSystemJavaCompiler();
        System.exit(compiler.run(null, null, null,
                "-encoding", "UTF-8", "-proc:none", "-nowarn", "-d", "classes", "AelFunctions.java", "AelMain.java", "AelJson.java"));
    }
}
