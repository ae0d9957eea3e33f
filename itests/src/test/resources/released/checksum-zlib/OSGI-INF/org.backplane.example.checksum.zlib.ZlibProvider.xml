<?xml version="1.0" encoding="UTF-8"?>
<scr:component xmlns:scr="http://www.osgi.org/xmlns/scr/v1.3.0" name="org.backplane.example.checksum.zlib.ZlibProvider">
  <service>
    <provide interface="org.backplane.spi.BackendProvider"/>
  </service>
  <implementation class="org.backplane.example.checksum.zlib.ZlibProvider"/>
</scr:component>
