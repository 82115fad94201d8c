import java.io.PrintStream;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.reflect.Constructor;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.lang.reflect.ParameterizedType;
import java.lang.reflect.Parameter;
import java.lang.reflect.Type;
import java.math.BigDecimal;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.Base64;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** Calls one function of a .ael file: the request comes on standard input, and the reply goes to standard output. */
final class AelMain {
    /** The name in JSON of a parameter or a field. */
    @Retention(RetentionPolicy.RUNTIME)
    @interface Name {
        String value();
    }

    public static void main(String[] args) throws Exception {
        Map<?, ?> request = (Map<?, ?>) new AelJson(new String(System.in.readAllBytes(), StandardCharsets.UTF_8)).read();
        PrintStream replies = System.out;
        System.setOut(System.err); // What a function prints is only a log.
        StringBuilder reply = new StringBuilder();
        try {
            Method function = find((String) request.get("function"), (Map<?, ?>) request.get("args"));
            Object result = function.invoke(null, arguments(function.getParameters(), (Map<?, ?>) request.get("args")));
            AelJson.write(reply, java.util.Collections.singletonMap("result", result));
        } catch (InvocationTargetException | ExceptionInInitializerError | IllegalArgumentException thrown) {
            reply.setLength(0);
            AelJson.write(reply, Map.of("error", failure(thrown.getCause() == null ? thrown : thrown.getCause())));
        }
        replies.write(reply.toString().getBytes(StandardCharsets.UTF_8));
        replies.flush();
        System.exit(0); // A thread that a function left must not keep the call waiting.
    }

    /** Tells the function from a shared helper of the same name. */
    private static Method find(String name, Map<?, ?> args) throws NoSuchMethodException {
        for (Method method : AelFunctions.class.getDeclaredMethods()) {
            if (method.getName().equals(name) && method.getParameterCount() == args.size()
                    && (args.isEmpty() || method.getParameters()[0].isAnnotationPresent(Name.class))) {
                return method;
            }
        }
        throw new NoSuchMethodException(name);
    }

    private static Object[] arguments(Parameter[] parameters, Map<?, ?> values) throws Exception {
        Object[] arguments = new Object[parameters.length];
        for (int i = 0; i < arguments.length; i++) {
            arguments[i] = received(values.get(parameters[i].getAnnotation(Name.class).value()), parameters[i].getParameterizedType());
        }
        return arguments;
    }

    private static Object received(Object value, Type type) throws Exception {
        if (value == null) return null;
        if (type == long.class || type == Long.class) return ((BigDecimal) value).longValueExact();
        if (type == double.class || type == Double.class) return ((BigDecimal) value).doubleValue();
        if (type == byte[].class) return Base64.getDecoder().decode((String) value);
        if (type instanceof Class<?> record && record.isRecord()) {
            Constructor<?> constructor = record.getDeclaredConstructors()[0];
            return constructor.newInstance(arguments(constructor.getParameters(), (Map<?, ?>) value));
        }
        if (!(type instanceof ParameterizedType holder)) return value;
        if (value instanceof List<?> items) {
            List<Object> list = new ArrayList<>();
            for (Object item : items) list.add(received(item, holder.getActualTypeArguments()[0]));
            return list;
        }
        Map<Object, Object> map = new LinkedHashMap<>();
        for (Map.Entry<?, ?> entry : ((Map<?, ?>) value).entrySet()) {
            map.put(entry.getKey(), received(entry.getValue(), holder.getActualTypeArguments()[1]));
        }
        return map;
    }

    private static Map<String, String> failure(Throwable thrown) {
        StringBuilder trace = new StringBuilder();
        for (StackTraceElement frame : thrown.getStackTrace()) {
            if (frame.getClassName().startsWith("jdk.internal.reflect.") || trace.length() > 8192) break;
            trace.append("at ").append(frame).append('\n');
        }
        String message = thrown.getMessage() == null ? "" : thrown.getMessage();
        return Map.of("type", thrown.getClass().getSimpleName(), "message", message, "trace", trace.toString());
    }
}
