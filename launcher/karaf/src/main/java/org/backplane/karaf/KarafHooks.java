package org.backplane.karaf;

import java.util.Map;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.ScheduledFuture;
import java.util.concurrent.SynchronousQueue;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import javax.security.auth.Subject;

/** What Karaf's rewritten code calls. Nothing here can choose a user: it only hands the caller's own on. */
public final class KarafHooks {
    private static final String BOOT_DELEGATION = "org.osgi.framework.bootdelegation";

    private KarafHooks() {}

    /** Returns a task that runs as the caller's user, or as none if the caller has none. */
    public static Runnable asCurrentUser(Runnable task) {
        Subject user = Subject.current();
        return () -> Subject.callAs(user, () -> {
            task.run();
            return true;
        });
    }

    /** Returns a pool like the JDK's of that name, whose tasks each run as the user who submitted them. */
    public static ExecutorService newCachedThreadPool(ThreadFactory threads) {
        return new ThreadPoolExecutor(0, Integer.MAX_VALUE, 60, TimeUnit.SECONDS, new SynchronousQueue<>(), threads) {
            @Override
            public void execute(Runnable task) {
                super.execute(asCurrentUser(task));
            }
        };
    }

    public static ScheduledFuture<?> scheduleAtFixedRate(
            ScheduledExecutorService executor, Runnable task, long delay, long period, TimeUnit unit) {
        return executor.scheduleAtFixedRate(asCurrentUser(task), delay, period, unit);
    }

    /** Adds this package to the framework's boot delegation, whatever the operator has made of that. */
    public static void delegateToHooks(Map<String, String> frameworkProperties) {
        String others = frameworkProperties.getOrDefault(BOOT_DELEGATION, "");
        frameworkProperties.put(BOOT_DELEGATION, KarafHooks.class.getPackageName() + "," + others);
    }
}
