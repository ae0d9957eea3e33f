@echo off
rem Starts Backplane from the folder above this one. JAVA_OPTS is passed to the JVM.
setlocal DisableDelayedExpansion
for %%H in ("%~dp0..") do set "_BP_ROOT=%%~fH"

rem The first Java 25 or newer in JAVA_HOME, JAVA25_HOME, on PATH, or where installers put one.
set "_BP_JDK="
if defined JAVA_HOME call :offer "%JAVA_HOME%"
if defined JAVA25_HOME call :offer "%JAVA25_HOME%"
for %%J in (java.exe) do if not "%%~$PATH:J"=="" call :offer "%%~dp$PATH:J.."
for %%V in ("Java" "Eclipse Adoptium" "Microsoft" "Amazon Corretto" "Zulu") do (
    for /d %%J in ("%ProgramFiles%\%%~V\*") do call :offer "%%~fJ"
)
if not defined _BP_JDK goto :missing

rem Felix 7 uses sun.misc.Unsafe, and JDK 25 warns unless that is allowed. Standard output is the commands' alone.
"%_BP_JDK%\bin\java.exe" --enable-native-access=ALL-UNNAMED --sun-misc-unsafe-memory-access=allow ^
    -XX:+DisplayVMOutputToStderr -Xlog:all=off:stdout -Xlog:all=warning:stderr %JAVA_OPTS% ^
    "-Dbackplane.home=%_BP_ROOT%" -cp "%_BP_ROOT%\lib\*" org.backplane.launcher.Main %*
exit /b %ERRORLEVEL%

:offer
if defined _BP_JDK exit /b
if not exist "%~1\bin\java.exe" exit /b
if not exist "%~1\release" exit /b
rem The line is JAVA_VERSION="25.0.1".
set "_BP_VERSION=0"
for /f "usebackq tokens=1,2 delims==" %%A in ("%~1\release") do if "%%A"=="JAVA_VERSION" set "_BP_VERSION=%%~B"
for /f "delims=.-" %%M in ("%_BP_VERSION%") do if %%M geq 25 set "_BP_JDK=%~f1"
exit /b

:missing
echo Backplane needs Java 25 or newer, and none was found. 1>&2
echo   fix: install one, for example with winget install EclipseAdoptium.Temurin.25.JDK, 1>&2
echo        or set JAVA_HOME to one that is installed in an unusual place 1>&2
exit /b 1
