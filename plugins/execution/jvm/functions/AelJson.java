import java.lang.reflect.RecordComponent;
import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.Base64;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** The JDK has no JSON. This reads only what ael writes, which is valid and has no spaces. */
final class AelJson {
    private final String text;
    private int at;

    AelJson(String text) {
        this.text = text.strip();
    }

    Object read() {
        if (take("null")) return null;
        if (take("true")) return true;
        if (take("false")) return false;
        if (take("\"")) return readText();
        if (take("[")) {
            List<Object> list = new ArrayList<>();
            for (; !take("]"); take(",")) list.add(read());
            return list;
        }
        if (take("{")) {
            Map<Object, Object> map = new LinkedHashMap<>();
            for (; !take("}"); take(",")) {
                Object key = read();
                take(":");
                map.put(key, read());
            }
            return map;
        }
        int start = at;
        while (at < text.length() && ",]}".indexOf(text.charAt(at)) < 0) at++;
        return new BigDecimal(text.substring(start, at));
    }

    private boolean take(String word) {
        boolean found = text.startsWith(word, at);
        if (found) at += word.length();
        return found;
    }

    private String readText() {
        StringBuilder out = new StringBuilder();
        for (char c; (c = text.charAt(at++)) != '"'; out.append(c)) {
            if (c != '\\') continue;
            c = text.charAt(at++);
            if (c == 'u') {
                c = (char) Integer.parseInt(text, at, at += 4, 16);
            } else if ("bfnrt".indexOf(c) >= 0) {
                c = "\b\f\n\r\t".charAt("bfnrt".indexOf(c));
            }
        }
        return out.toString();
    }

    static void write(StringBuilder out, Object value) throws ReflectiveOperationException {
        if (value instanceof Double number && !Double.isFinite(number)) {
            throw new IllegalArgumentException("the result holds " + number + ", which has no form in JSON");
        } else if (value == null || value instanceof Number || value instanceof Boolean) {
            out.append(value);
        } else if (value instanceof CharSequence chars) {
            writeText(out, chars.toString());
        } else if (value instanceof byte[] bytes) {
            writeText(out, Base64.getEncoder().encodeToString(bytes));
        } else if (value instanceof Iterable<?> items) {
            String separator = "";
            out.append('[');
            for (Object item : items) {
                write(out.append(separator), item);
                separator = ",";
            }
            out.append(']');
        } else {
            String separator = "";
            out.append('{');
            for (Map.Entry<?, ?> entry : fields(value).entrySet()) {
                writeText(out.append(separator), String.valueOf(entry.getKey()));
                write(out.append(':'), entry.getValue());
                separator = ",";
            }
            out.append('}');
        }
    }

    private static Map<?, ?> fields(Object value) throws ReflectiveOperationException {
        if (value instanceof Map<?, ?> map) return map;
        if (!(value instanceof Record)) {
            throw new IllegalArgumentException("the result holds a " + value.getClass().getName() + ", which has no form in JSON");
        }
        Map<String, Object> fields = new LinkedHashMap<>();
        for (RecordComponent field : value.getClass().getRecordComponents()) {
            AelMain.Name name = field.getAnnotation(AelMain.Name.class);
            fields.put(name == null ? field.getName() : name.value(), field.getAccessor().invoke(value));
        }
        return fields;
    }

    private static void writeText(StringBuilder out, String text) {
        out.append('"');
        for (char c : text.toCharArray()) {
            if (c < ' ' || c == '"' || c == '\\' || Character.isSurrogate(c)) {
                out.append('\\').append('u').append(Integer.toHexString(0x10000 | c), 1, 5);
            } else {
                out.append(c);
            }
        }
        out.append('"');
    }
}
