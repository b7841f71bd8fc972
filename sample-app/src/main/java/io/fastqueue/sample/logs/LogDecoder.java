package io.fastqueue.sample.logs;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.apache.commons.io.ByteOrderMark.UTF_16BE;
import static org.apache.commons.io.ByteOrderMark.UTF_16LE;

import java.io.BufferedInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.io.Reader;
import java.nio.charset.Charset;
import java.nio.charset.CodingErrorAction;
import org.apache.commons.compress.compressors.gzip.GzipCompressorInputStream;
import org.apache.commons.io.ByteOrderMark;
import org.apache.commons.io.IOUtils;
import org.apache.commons.io.input.BOMInputStream;
import org.apache.commons.io.input.BoundedInputStream;
import org.springframework.beans.factory.annotation.Value;
import org.springframework.http.HttpStatus;
import org.springframework.stereotype.Component;
import org.springframework.util.unit.DataSize;

/** Turns the bytes of a file into text: plain or gzipped, in UTF-8 or, with a byte order mark, UTF-16. */
@Component
class LogDecoder {

    /** Even a log of one line over and over shrinks only about 300 times. */
    private static final int MAX_EXPANSION = 500;

    private static final long EXPANSION_ALLOWANCE = DataSize.ofMegabytes(10).toBytes();

    private final long maxBytes;

    LogDecoder(@Value("${sample.max-size}") DataSize maxSize) {
        this.maxBytes = maxSize.toBytes();
    }

    /** {@code length} is the body's, or -1 if the sender has not said. */
    Reader open(InputStream body, long length) throws IOException {
        requireAllowed(length);
        InputStream bounded = BoundedInputStream.builder()
                .setInputStream(unpack(body))
                .setMaxCount(maxBytes + 1)
                .setOnMaxCount((max, count) -> requireAllowed(count))
                .get();
        BOMInputStream text = BOMInputStream.builder()
                .setInputStream(bounded)
                .setByteOrderMarks(ByteOrderMark.UTF_8, UTF_16LE, UTF_16BE)
                .get();
        Charset charset = text.hasBOM() ? Charset.forName(text.getBOMCharsetName()) : UTF_8;
        return new InputStreamReader(text, charset.newDecoder().onMalformedInput(CodingErrorAction.IGNORE));
    }

    /** Java 17's own {@code GZIPInputStream} ends silently after a member if the next has not arrived yet. */
    private static InputStream unpack(InputStream body) throws IOException {
        InputStream in = new BufferedInputStream(body);
        byte[] signature = new byte[2];
        in.mark(signature.length);
        int length = IOUtils.read(in, signature);
        in.reset();
        if (!GzipCompressorInputStream.matches(signature, length)) {
            return in;
        }
        GzipCompressorInputStream gzip = GzipCompressorInputStream.builder()
                .setInputStream(in)
                .setDecompressConcatenated(true)
                .get();
        return BoundedInputStream.builder()
                .setInputStream(gzip)
                .setAfterRead(bytes -> requirePlausible(gzip))
                .get();
    }

    private static void requirePlausible(GzipCompressorInputStream gzip) throws Refusal {
        if (gzip.getUncompressedCount() > EXPANSION_ALLOWANCE + MAX_EXPANSION * gzip.getCompressedCount()) {
            throw new Refusal(
                    HttpStatus.CONTENT_TOO_LARGE, "The gzip file expands more than " + MAX_EXPANSION + " times.");
        }
    }

    private void requireAllowed(long bytes) throws Refusal {
        if (bytes > maxBytes) {
            throw new Refusal(
                    HttpStatus.CONTENT_TOO_LARGE, "The file has more than " + maxBytes + " bytes (sample.max-size).");
        }
    }
}
