package io.fastqueue.sample.browser;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.abort;

import com.jayway.jsonpath.JsonPath;
import java.io.File;
import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.PrintStream;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.logging.Level;
import java.util.regex.Pattern;
import org.awaitility.Awaitility;
import org.awaitility.core.ThrowingRunnable;
import org.junit.jupiter.api.extension.AfterEachCallback;
import org.junit.jupiter.api.extension.BeforeEachCallback;
import org.junit.jupiter.api.extension.ExtensionContext;
import org.openqa.selenium.By;
import org.openqa.selenium.OutputType;
import org.openqa.selenium.WebElement;
import org.openqa.selenium.chrome.ChromeDriver;
import org.openqa.selenium.chrome.ChromeDriverService;
import org.openqa.selenium.chrome.ChromeOptions;
import org.openqa.selenium.logging.LogEntry;
import org.openqa.selenium.logging.LogType;
import org.openqa.selenium.logging.LoggingPreferences;

/**
 * A headless Chromium, started once for all classes that hold one in a static {@code @RegisterExtension} field. Without
 * {@code chromium} and {@code chromedriver} on the PATH their tests are skipped, or fail if the variable {@code CI} is set.
 */
final class Browser implements BeforeEachCallback, AfterEachCallback {

    /** JUnit closes it when all tests have run. */
    private record Session(ChromeDriver driver) implements AutoCloseable {
        @Override
        public void close() {
            driver.quit();
        }
    }

    private ChromeDriver driver;

    @Override
    public void beforeEach(ExtensionContext context) {
        driver = context.getRoot()
                .getStore(ExtensionContext.Namespace.GLOBAL)
                .computeIfAbsent(Session.class, key -> new Session(start()), Session.class)
                .driver();
        resize(1280, 900);
        prefer("light");
    }

    @Override
    public void afterEach(ExtensionContext context) {
        if (driver != null) {
            driver.get("about:blank"); // so that the page stops polling
            forgetCookies();
        }
    }

    void forgetCookies() {
        driver.executeCdpCommand("Network.clearBrowserCookies", Map.of());
    }

    private static ChromeDriver start() {
        LoggingPreferences logs = new LoggingPreferences();
        logs.enable(LogType.BROWSER, Level.WARNING);
        logs.enable(LogType.PERFORMANCE, Level.ALL);
        ChromeOptions options = new ChromeOptions()
                .setBinary(onPath("chromium"))
                .addArguments(
                        "--headless",
                        "--disable-gpu",
                        "--disable-quic",
                        "--disable-dev-shm-usage",
                        "--no-first-run",
                        "--disable-background-networking",
                        "--disable-component-update",
                        "--disable-sync",
                        "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1");
        if (System.getProperty("user.name").equals("root")) {
            options.addArguments("--no-sandbox"); // Chromium does not start as root otherwise.
        }
        options.setCapability(ChromeOptions.LOGGING_PREFS, logs);
        // With both programs named, Selenium looks for nothing and downloads nothing.
        ChromeDriverService service = new ChromeDriverService.Builder()
                .usingDriverExecutable(onPath("chromedriver"))
                .build();
        return new ChromeDriver(service, options);
    }

    private static File onPath(String program) {
        return Pattern.compile(File.pathSeparator)
                .splitAsStream(System.getenv("PATH"))
                .map(directory -> new File(directory, program))
                .filter(File::canExecute)
                .findFirst()
                .orElseGet(() -> {
                    String reason = program + " is not on the PATH; on Debian, install chromium and chromium-driver";
                    assertThat(System.getenv("CI")).withFailMessage(reason).isNull();
                    // Maven sends System.err to a file and counts skipped tests without their reasons.
                    new PrintStream(new FileOutputStream(FileDescriptor.err), true, StandardCharsets.UTF_8)
                            .println("Browser test skipped: " + reason);
                    return abort(reason);
                });
    }

    /** Opens a page, and forgets the messages and requests of the one before. */
    void open(String address) {
        driver.get("about:blank");
        log(LogType.BROWSER);
        log(LogType.PERFORMANCE);
        driver.get(address);
    }

    WebElement find(String selector) {
        return driver.findElement(By.cssSelector(selector));
    }

    /** Returns the text of each visible element that matches, all read at one instant. */
    @SuppressWarnings("unchecked")
    List<String> texts(String selector) {
        return (List<String>) run("""
                return [...document.querySelectorAll(arguments[0])]
                    .filter(element => element.checkVisibility()).map(element => element.textContent)""", selector);
    }

    /** Waits until exactly one visible element matches, and its text has these parts. */
    void awaitText(String selector, String... parts) {
        eventually(() -> assertThat(texts(selector)).singleElement().asString().contains(parts));
    }

    /** Waits for a visible element that matches, brings it out from under any fixed bar, and clicks it. */
    void click(String selector) {
        eventually(() -> assertThat(texts(selector)).as(selector).isNotEmpty());
        run("arguments[0].scrollIntoView({block: 'center'})", find(selector));
        find(selector).click();
    }

    /** Clicks twice on one spot, as a double click does, and lets the page change between the two. */
    void doubleClick(String selector, Runnable between) {
        List<?> spot = (List<?>) run("""
                arguments[0].scrollIntoView({block: 'center'});
                const {x, y, width, height} = arguments[0].getBoundingClientRect();
                return [x + width / 2, y + height / 2]""", find(selector));
        press(spot, 1);
        between.run();
        press(spot, 2);
    }

    private void press(List<?> spot, int clickCount) {
        for (String type : List.of("mousePressed", "mouseReleased")) {
            driver.executeCdpCommand(
                    "Input.dispatchMouseEvent",
                    Map.of(
                            "type",
                            type,
                            "x",
                            spot.get(0),
                            "y",
                            spot.get(1),
                            "button",
                            "left",
                            "clickCount",
                            clickCount));
        }
    }

    Object run(String script, Object... arguments) {
        return driver.executeScript(script, arguments);
    }

    /** Repeats assertions about the page until they hold. */
    void eventually(ThrowingRunnable assertions) {
        Awaitility.await().atMost(Duration.ofSeconds(60)).pollInSameThread().untilAsserted(assertions);
    }

    void resize(int width, int height) {
        driver.executeCdpCommand(
                "Emulation.setDeviceMetricsOverride",
                Map.of("width", width, "height", height, "deviceScaleFactor", 1, "mobile", false));
    }

    /** Asks for the {@code light} or {@code dark} colour scheme. */
    void prefer(String scheme) {
        driver.executeCdpCommand(
                "Emulation.setEmulatedMedia",
                Map.of("features", List.of(Map.of("name", "prefers-color-scheme", "value", scheme))));
    }

    boolean scrollsSideways() {
        return (Boolean) run("return document.documentElement.scrollWidth > document.documentElement.clientWidth");
    }

    /** Writes {@code target/screenshots/NAME.png}. */
    void screenshot(String name) throws IOException {
        Path directory = Files.createDirectories(Path.of("target", "screenshots"));
        Files.write(directory.resolve(name + ".png"), driver.getScreenshotAs(OutputType.BYTES));
    }

    /** Asserts that the page has logged no warning or error, and has asked only for addresses with this start. */
    void assertQuietAndWithin(String address) {
        assertThat(log(LogType.BROWSER)).as("console").isEmpty();
        assertThat(log(LogType.PERFORMANCE).stream()
                        .map(JsonPath::parse)
                        .filter(event -> "Network.requestWillBeSent".equals(event.read("$.message.method")))
                        .map(event -> event.read("$.message.params.request.url", String.class)))
                .as("requests")
                .isNotEmpty()
                .allSatisfy(request -> assertThat(request).startsWith(address));
    }

    /** Returns and empties a log. */
    private List<String> log(String type) {
        return driver.manage().logs().get(type).getAll().stream()
                .map(LogEntry::getMessage)
                .toList();
    }
}
